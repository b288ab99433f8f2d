package footprint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// layout names what we write in a folder. No folder is removed as a whole: a variable or a link can
// make it one that has the user's files too, and they may have an inbox or a history of their own.
// Each element is a pattern for the path of a file within the folder.
type layout []string

// hasFile is false for a link or a folder, since we make neither under a file's name.
func (l layout) hasFile(entry fs.DirEntry) bool {
	return entry.Type()&(fs.ModeDir|fs.ModeSymlink) == 0 && slices.ContainsFunc(l, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, entry.Name()) // the patterns are valid
		return matched
	})
}

// folderAt follows a link, as we did when we wrote there.
func (l layout) folderAt(path string) (inner layout, ours bool) {
	for _, pattern := range l {
		if rest, ok := strings.CutPrefix(pattern, filepath.Base(path)+"/"); ok {
			inner = append(inner, rest)
		}
	}
	return inner, inner != nil && isFolder(path)
}

// others returns what a folder holds that we did not write.
func (l layout) others(dir string) []Item {
	var items []Item
	entries, _ := os.ReadDir(dir) // removing reports a folder that cannot be read
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		inner, ourFolder := l.folderAt(path)
		if entry.Type() == fs.ModeSymlink {
			items = append(items, Item{What: "link", Path: path, Kept: notOurs})
		} else if !ourFolder && !l.hasFile(entry) {
			items = append(items, Item{What: "other file", Path: path, Kept: notOurs})
		}
		if ourFolder {
			items = append(items, inner.others(path)...)
		}
	}
	return items
}

// remove removes our files from a folder, and then each folder that is empty.
func (l layout) remove(dir string) error {
	entries, err := os.ReadDir(dir)
	failures := unlessMissing(err)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if inner, ourFolder := l.folderAt(path); ourFolder {
			failures = errors.Join(failures, inner.remove(path))
		} else if l.hasFile(entry) {
			failures = errors.Join(failures, unlessMissing(os.Remove(path)))
		}
	}
	removeIfEmpty(dir)
	return failures
}

// removeIfEmpty leaves a link, which os.Remove would take.
func removeIfEmpty(dir string) { _ = syscall.Rmdir(dir) }

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
