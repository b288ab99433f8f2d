package fileio

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is folder or lies under it, by whole components.
func Within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// RealPath resolves the links in a path, as far as the path still exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path && filepath.IsAbs(path) {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}
