package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
)

const programName = "reconciler"

// Program is the reconciler that is running.
type Program struct {
	// Path is a name for it that is likely to outlive an upgrade: a package manager's link, rather
	// than the versioned file behind it.
	Path    string
	Release string
	// Transient says that Path is one of Go's build files, as under `go run`, and will vanish.
	Transient bool

	started fileio.Stamp // of Path, to notice that an upgrade has replaced it
}

// Self describes the running program.
func Self(env config.Env, release string) (Program, error) {
	path, err := os.Executable()
	if err != nil {
		return Program{}, fmt.Errorf("finding this program's own file: %w", err)
	}
	invoked, _ := filepath.Abs(os.Args[0])
	path = linkTo(path, append([]string{invoked}, onPath(env, programName)...))
	return Program{Path: path, Release: release, Transient: isBuildFile(path), started: fileio.StampAt(path)}, nil
}

// linkTo returns the first of the names that leads to the file through a link, or else the file.
func linkTo(file string, names []string) string {
	resolved, _ := filepath.EvalSymlinks(file)
	for _, name := range names {
		if target, err := filepath.EvalSymlinks(name); err == nil && target == resolved && name != resolved {
			return name
		}
	}
	return file
}

// isBuildFile recognises the two places where `go run` puts a binary: go-buildN/bN/exe/NAME, and HASH-d/NAME in its cache.
func isBuildFile(path string) bool {
	parent := filepath.Dir(path)
	hash, cached := strings.CutSuffix(filepath.Base(parent), "-d")
	return cached && len(hash) == 64 || filepath.Base(parent) == "exe" && strings.Contains(parent, "/go-build")
}

// onPath returns each program of that name in PATH's absolute folders.
func onPath(env config.Env, name string) []string {
	var paths []string
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && !slices.Contains(paths, path) && isProgram(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
