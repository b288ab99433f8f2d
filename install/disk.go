package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/install/edit"
	"reconciler/reconcile/fileio"
)

// stamp tells, without reading a file, that it may have changed. It is zero for no file.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Changed moves even when a copy keeps the time of modification, as npm's and Nix's do.
	Changed int64 `json:"changed"`
}

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano()}
}

// writtenWithin allows for a file server whose clock is ahead.
func (s stamp) writtenWithin(period time.Duration) bool {
	return time.Since(time.Unix(0, s.Modified)).Abs() < period
}

// read returns nil for no file, as package edit has it.
func read(path string, limit int64) ([]byte, error) {
	data, err := fileio.Read(path, limit)
	if fileio.Missing(err) {
		return nil, nil
	}
	return data, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// missingFolders returns those that must be made for dir to exist, outermost first.
func missingFolders(dir string) []string {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}

// resolve is edit.Resolve for a file whose folders may be yet to make. A path that cannot be
// resolved is returned as it is: reading or writing it will say why.
func resolve(path string) string {
	resolved, err := edit.Resolve(path)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); len(missingFolders(dir)) > 0 {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// firstMissing returns the first thing that writing path would create, or path itself.
func firstMissing(path string) string {
	return append(missingFolders(filepath.Dir(path)), path)[0]
}
