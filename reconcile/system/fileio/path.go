package fileio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// pathTimeout is half of an observer's timeout, which leaves it time for its other folders.
const pathTimeout = time.Second

var (
	statCalls    Guard[string, fs.FileInfo]
	resolveCalls Guard[string, string]
)

// Missing reports whether err means that nothing is at a path, also when a file is in place of a folder above it.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Stat is os.Stat with a timeout, after which its error wraps ErrHung.
func Stat(path string) (fs.FileInfo, error) {
	info, err := statCalls.Start(path, func() (fs.FileInfo, error) { return os.Stat(path) }).Wait(context.Background(), pathTimeout)
	if errors.Is(err, ErrHung) {
		err = &fs.PathError{Op: "stat", Path: path, Err: fmt.Errorf("its filesystem gave %w", err)}
	}
	return info, err
}

// Within reports whether path is folder or lies under it, by whole components.
func Within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// TryRealPath resolves the links in a path, as far as the path still exists. It fails only with ErrHung.
func TryRealPath(path string) (string, error) {
	return resolveCalls.Start(path, func() (string, error) { return resolve(path), nil }).Wait(context.Background(), pathTimeout)
}

// RealPath is TryRealPath, but returns a path that hangs as it is.
func RealPath(path string) string {
	resolved, _ := TryRealPath(path)
	return cmp.Or(resolved, path)
}

// EvalSymlinks is filepath.EvalSymlinks, but leaves a path under /proc as it is. The link
// /proc/PID/root leads into a sandbox, although its text is only "/".
func EvalSymlinks(path string) (string, error) {
	if !strings.HasPrefix(path, "/proc/") {
		return filepath.EvalSymlinks(path)
	}
	_, err := os.Stat(path)
	return filepath.Clean(path), err
}

func resolve(path string) string {
	if resolved, err := EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path && filepath.IsAbs(path) {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// SameFile reports whether two paths lead to one file or folder. Resolving links is not enough to
// tell: a bind mount, or a filesystem that ignores case, gives a folder several real paths.
func SameFile(a, b string) bool {
	if a == b {
		return true
	}
	first, err := Stat(a)
	if err != nil {
		return false
	}
	second, err := Stat(b)
	return err == nil && os.SameFile(first, second)
}
