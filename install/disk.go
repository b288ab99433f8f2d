package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"reconciler/reconcile/system/fileio"
)

func exists(path string) bool { return fileio.StampAt(path) != fileio.Stamp{} }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// missingFolders returns the folders that must be made for dir to exist, outermost first.
func missingFolders(dir string) []string {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

// linkFree remembers, for one plan, which paths lead through no symbolic link. Most do not, and they
// share their folders, so this saves most of the system calls of [resolve].
type linkFree map[string]bool

func (known linkFree) resolve(path string) string {
	if filepath.IsAbs(path) && path == filepath.Clean(path) && known.check(path) {
		return path
	}
	return resolve(path)
}

func (known linkFree) check(path string) bool {
	if path == "/" {
		return true
	}
	free, ok := known[path]
	if ok {
		return free
	}
	if known.check(filepath.Dir(path)) {
		_, err := os.Readlink(path)
		free = errors.Is(err, syscall.EINVAL) || errors.Is(err, fs.ErrNotExist)
	}
	known[path] = free
	return free
}

// resolve is fileio.Resolve for a file whose folders may not exist yet. A path that cannot be
// resolved is returned as it is: reading or writing it will say why.
func resolve(path string) string {
	resolved, err := fileio.Resolve(path)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); len(missingFolders(dir)) > 0 {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}
