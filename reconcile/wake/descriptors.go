package wake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"reconciler/reconcile"
)

// descriptors decides what kqueue watches. It is portable so that its tests run on Linux.
//
// kqueue needs an open descriptor for each watch, and that of a folder reports new and removed entries
// but no write to one. Libraries therefore open every entry, and agents keep keys beside their state.
// This opens only the paths that it is given.
type descriptors struct {
	changed func()
	// open calls event, from any goroutine, at each change of a file or of a folder's list of entries.
	open  func(path string, event func()) (stop func(), err error)
	limit int

	watches map[string]descriptor
	// awaited holds each folder that is watched only for some entries to appear, with those entries.
	awaited atomic.Pointer[map[string][]string]
}

type descriptor struct {
	info fs.FileInfo
	stop func()
}

// descriptorLimit leaves three quarters of the process's limit on open files to the pass.
func descriptorLimit(openFiles uint64) int { return int(min(openFiles/4, 1024)) }

// foldersAndFiles adds to a snapshot's folders the files in them that its live agents were read from.
func foldersAndFiles(snapshot reconcile.Snapshot) []string {
	paths := slices.Clone(snapshot.Folders)
	for _, v := range snapshot.Verdicts {
		// A record of a hook is replaced whole, which its folder reports.
		live := v.Ruling != reconcile.Dropped || v.Fault != nil
		if live && !v.Source.EventDriven && slices.Contains(snapshot.Folders, filepath.Dir(v.Path)) {
			paths = append(paths, v.Path)
		}
	}
	return paths
}

// watch replaces the set of paths. At the limit, it leaves out the last ones.
func (d *descriptors) watch(paths []string) (err error) {
	found, named, awaited := map[string]fs.FileInfo{}, map[string]bool{}, map[string][]string{}
	for _, path := range paths {
		path = filepath.Clean(path)
		target, entry, info := nearestFolder(path)
		if file, statErr := os.Stat(path); statErr == nil && file.Mode().IsRegular() {
			target, info = path, file
		}
		switch {
		case info == nil:
		case len(found) == d.limit && found[target] == nil:
			err = fmt.Errorf("watching files: over the limit of %d files and folders", d.limit)
		case target == path:
			found[target], named[target] = info, true
		default:
			found[target], awaited[target] = info, append(awaited[target], entry)
		}
	}
	for path := range named {
		delete(awaited, path)
	}
	d.awaited.Store(&awaited)
	return errors.Join(err, d.sync(found))
}

func (d *descriptors) sync(found map[string]fs.FileInfo) (err error) {
	watches := make(map[string]descriptor, len(found))
	for path, w := range d.watches {
		if os.SameFile(w.info, found[path]) {
			watches[path] = w
		} else {
			w.stop()
		}
	}
	for path, info := range found {
		if _, active := watches[path]; active {
			continue
		}
		stop, openErr := d.open(path, func() { d.event(path) })
		switch {
		case openErr == nil:
			watches[path] = descriptor{info, stop}
			d.changed() // it may have changed since the caller read it
		case errors.Is(openErr, fs.ErrNotExist):
			d.changed()
		default:
			err = fmt.Errorf("watching files: %w", openErr)
		}
	}
	d.watches = watches
	return err
}

// event ignores other programs' files in a folder such as the home. kqueue does not name the entry.
func (d *descriptors) event(path string) {
	entries, awaiting := (*d.awaited.Load())[path]
	if !awaiting || !exists(path) || slices.ContainsFunc(entries, exists) {
		d.changed()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
