package wake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"

	"reconciler/reconcile"
)

// maxFolders bounds our share of the user's inotify watches.
const maxFolders = 256

// pathsOf returns what to watch. inotify reports a write to any file in a folder.
func pathsOf(snapshot reconcile.Snapshot) []string { return snapshot.Folders }

// Files reports when something changes at any of a set of paths. It is for one goroutine.
type Files struct {
	changed func()
	watcher *fsnotify.Watcher
	watched map[string]fs.FileInfo
	// wanted is true for the watched folders whose entries all count, and for the single entries of
	// the others. It is false for those other folders.
	wanted atomic.Pointer[map[string]bool]
}

// NewFiles returns a watch on no path yet. It calls changed from any goroutine.
func NewFiles(changed func()) *Files { return &Files{changed: changed} }

// Watch replaces the set of paths. A folder is watched for its entries, and no deeper. A file, or a
// path that does not exist yet, is watched from the nearest folder above it.
func (f *Files) Watch(paths []string) (err error) {
	if f.watcher == nil {
		f.watcher, err = fsnotify.NewWatcher()
		if err != nil {
			return fmt.Errorf("watching files: %w", err)
		}
		go f.listen(f.watcher)
	}
	folders, wanted := map[string]fs.FileInfo{}, map[string]bool{}
	for _, path := range paths {
		folder, entry, info := nearestFolder(filepath.Clean(path))
		if len(folders) == maxFolders && folders[folder] == nil {
			err = fmt.Errorf("watching files: over the limit of %d folders", maxFolders)
		} else if info != nil {
			folders[folder], wanted[entry] = info, true
			wanted[folder] = wanted[folder] || folder == entry
		}
	}
	f.wanted.Store(&wanted)
	return errors.Join(err, f.sync(folders))
}

func (f *Files) sync(folders map[string]fs.FileInfo) (err error) {
	for folder, info := range f.watched {
		if !os.SameFile(info, folders[folder]) {
			_ = f.watcher.Remove(folder) // the kernel may have dropped it with the folder
		}
	}
	active := map[string]bool{}
	for _, folder := range f.watcher.WatchList() {
		active[folder] = true
	}
	for folder, info := range folders {
		if active[folder] {
			continue
		}
		addErr := f.watcher.Add(folder)
		switch {
		case addErr == nil && !os.SameFile(info, f.watched[folder]), errors.Is(addErr, fs.ErrNotExist):
			f.changed() // it may have changed since the caller read it
		case addErr != nil:
			err = fmt.Errorf("watching files: %w", addErr)
		}
	}
	f.watched = folders
	return err
}

func (f *Files) listen(watcher *fsnotify.Watcher) {
	for {
		select {
		case event, open := <-watcher.Events:
			if !open {
				return
			}
			if f.relevant(event) {
				f.changed()
			}
		case _, open := <-watcher.Errors:
			if !open {
				return
			}
			f.changed() // events were lost
		}
	}
}

// relevant ignores temporary and lock files, since the final file has an event of its own.
func (f *Files) relevant(event fsnotify.Event) bool {
	wanted := f.wanted.Load()
	if wanted == nil || event.Op == fsnotify.Chmod {
		return false
	}
	name := filepath.Base(event.Name)
	scratch := strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".tmp")
	_, named := (*wanted)[event.Name] // a watched folder itself can be moved or removed
	return named || (*wanted)[filepath.Dir(event.Name)] && !scratch
}

// Close ends all watching.
func (f *Files) Close() {
	if f.watcher != nil {
		// Closing an inotify descriptor waits for the kernel for some 10 ms, so it runs in the background.
		go f.watcher.Close()
	}
}
