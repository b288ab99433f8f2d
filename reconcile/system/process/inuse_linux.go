package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// PathsInUse returns, for each process, its folder, its program, the files that it has open or has
// loaded, and the folders that are mounted for it. Of another user's process only the mounts can be
// seen. It fails in a sandbox that hides the user's own processes.
func PathsInUse() (map[int][]string, error) {
	table := NewTable()
	all, err := table.All()
	if err != nil {
		return nil, err
	}
	if err := checkVisibility(table, all); err != nil {
		return nil, err
	}
	self, _ := table.Get(os.Getpid())
	paths, seen := map[int][]string{}, map[mount]bool{}
	for _, info := range all {
		// Until it starts its program, a child of ours holds copies of files that we have since closed.
		if info.Parent == self.PID && info.Name == self.Name {
			continue
		}
		for _, path := range heldPaths(info.PID) {
			paths[info.PID] = append(paths[info.PID], table.HostPath(info.PID, path))
		}
		for _, m := range table.mounts.get(info.PID, readMounts) {
			if !seen[m] {
				seen[m] = true
				paths[info.PID] = append(paths[info.PID], sourcesOf(m, table.mounts.get(0, readMounts))...)
			}
		}
	}
	return paths, nil
}

// heldPaths reads links under /proc, which does not touch the files that they name.
func heldPaths(pid int) (paths []string) {
	links := []string{"cwd", "exe"}
	fds, _ := fileio.Names(procPath(pid, "fd"))
	for _, fd := range fds {
		links = append(links, "fd/"+fd)
	}
	for _, link := range links {
		path, _ := os.Readlink(procPath(pid, link))
		paths = append(paths, path)
	}
	mapped, _ := os.ReadFile(procPath(pid, "maps"))
	for line := range strings.Lines(string(mapped)) {
		if start := strings.IndexByte(line, '/'); start >= 0 {
			paths = append(paths, strings.TrimSuffix(line[start:], "\n"))
		}
	}
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !filepath.IsAbs(path) })
}

// sourcesOf returns the other paths by which we reach the folder that a mount shows.
func sourcesOf(m mount, ours []mount) (paths []string) {
	for _, own := range ours {
		if own != m && own.device == m.device && fileio.Within(own.root, m.root) {
			paths = append(paths, filepath.Join(own.point, strings.TrimPrefix(m.root, own.root)))
		}
	}
	return paths
}

// checkVisibility recognises the two kinds of sandbox that agents run commands in.
func checkVisibility(table *Table, all []Info) error {
	if _, err := os.Readlink("/proc/self/cwd"); err != nil {
		return err
	}
	// One kind has a process table of its own. So has a container, but a user's work is inside that.
	program, _, _ := strings.Cut(strings.Join(table.Args(1), "\x00"), "\x00")
	program = filepath.Base(program)
	sandboxes := []string{"bwrap", "apply-seccomp", "firejail", "nsjail"}
	for _, tool := range catalogue.All() {
		sandboxes = append(sandboxes, tool.Process.Sandboxes...)
	}
	if slices.Contains(sandboxes, program) {
		return fmt.Errorf("this is a sandbox, run by %s", program)
	}
	// The other kind, Landlock, needs no_new_privs, and denies a look at every process outside it.
	if !hasNoNewPrivs(os.Getpid()) {
		return nil
	}
	var denied error
	for _, info := range all {
		if !table.Mine(info.PID) || hasNoNewPrivs(info.PID) {
			continue
		}
		_, err := os.Readlink(procPath(info.PID, "cwd"))
		if err == nil {
			return nil
		}
		if errors.Is(err, fs.ErrPermission) {
			denied = fmt.Errorf("this is a sandbox: %w", err)
		}
	}
	return denied
}

func hasNoNewPrivs(pid int) bool {
	status, _ := os.ReadFile(procPath(pid, "status"))
	return strings.Contains(string(status), "\nNoNewPrivs:\t1")
}
