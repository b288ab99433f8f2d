package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"reconciler/reconcile/fileio"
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
