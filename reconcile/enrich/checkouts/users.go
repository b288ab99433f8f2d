package checkouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// identity tells a folder from all others, however its path is spelled.
type identity struct{ device, inode uint64 }

// identities compares folders by identity. It looks at each path once, and is safe for concurrent use.
type identities struct{ known sync.Map }

type lineage struct {
	ids []identity // of the path and the folders above it, as far as they exist
	err error
}

// own returns the identity of the path itself, or zero if it was not found.
func (l lineage) own() identity {
	if l.err != nil {
		return identity{}
	}
	return l.ids[len(l.ids)-1]
}

// of goes from the top down, so that a mount that hangs costs one timeout and not one for each path.
func (x *identities) of(path string) lineage {
	if !filepath.IsAbs(path) {
		return lineage{err: os.ErrNotExist}
	}
	once, _ := x.known.LoadOrStore(path, sync.OnceValue(func() (above lineage) {
		if path != "/" {
			above = x.of(filepath.Dir(path))
		}
		if fileio.Missing(above.err) || errors.Is(above.err, fileio.ErrHung) {
			return above
		}
		info, err := fileio.Stat(path)
		if err != nil {
			return lineage{above.ids, err}
		}
		stat := info.Sys().(*syscall.Stat_t)
		return lineage{ids: append(slices.Clip(above.ids), identity{uint64(stat.Dev), stat.Ino})} //nolint:unconvert,nolintlint // Dev is 32 bits on macOS
	}))
	return once.(func() lineage)()
}

// within reports whether path is folder or lies under it.
func (x *identities) within(folder, path string) bool {
	return fileio.Within(folder, path) || slices.Contains(x.of(path).ids, x.of(folder).own())
}

// same reports whether two paths are one folder.
func (x *identities) same(a, b string) bool { return x.within(a, b) && x.within(b, a) }

// processUse holds each file and folder that a process uses, and all the folders above them, with the
// lowest pid that does.
type processUse map[identity]int

// The kernel waits for a mount that hangs while it describes a process that uses it.
var inspections fileio.Guard[time.Time, processUse]

// readProcessUse fails if processes cannot be seen.
func readProcessUse(ctx context.Context) (processUse, error) {
	const timeout = time.Minute
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Each call has its own key, since one that began earlier can miss a process.
	use, err := inspections.Start(time.Now(), inspectProcesses).Wait(ctx, timeout)
	if err != nil {
		return nil, fmt.Errorf("processes cannot be seen, so one may be using it: %w", err)
	}
	return use, nil
}

func inspectProcesses() (processUse, error) {
	used, err := process.PathsInUse()
	if err != nil {
		return nil, err
	}
	table := process.NewTable()
	ours := map[int]bool{}
	for info := range table.Lineage(os.Getpid()) {
		ours[info.PID] = true
	}
	use, folders := processUse{}, &identities{}
	for _, pid := range slices.Backward(slices.Sorted(maps.Keys(used))) {
		paths := used[pid]
		// Our own command line names the worktree to prune, and so does that of a wrapper such as sudo.
		if !ours[pid] {
			paths = append(paths, pathArguments(table, pid)...)
		}
		for _, path := range paths {
			for _, id := range folders.of(path).ids {
				use[id] = pid
			}
		}
	}
	return use, nil
}

// pathArguments returns the paths on a process's command line. An interpreter closes its script once
// it has read it, and loads the files beside it later.
func pathArguments(table *process.Table, pid int) (paths []string) {
	// A tmux server keeps the command line that started it, which names the folder of its first window.
	info, _ := table.Get(pid)
	if catalogue.TerminalKind(info.Name) == "tmux" {
		return nil
	}
	for _, arg := range table.Args(pid) {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if !strings.Contains(arg, "/") {
			continue
		}
		if filepath.IsAbs(arg) {
			arg = table.HostPath(pid, filepath.Clean(arg))
		} else {
			arg = filepath.Join(table.Dir(pid), arg)
		}
		paths = append(paths, arg)
	}
	return paths
}

// IsInUseByProcess reports whether a reason to keep a worktree is only that a process uses it.
func IsInUseByProcess(reason string) bool { return strings.HasPrefix(reason, "process ") }

// userOf says which process uses the folder or something below it, or returns "".
func (u processUse) userOf(folder string) string {
	user := u[new(identities).of(folder).own()]
	if user == 0 {
		return ""
	}
	info, _ := process.NewTable().Get(user)
	return fmt.Sprintf("process %d (%s) uses it", user, cmp.Or(info.Name, "ended since"))
}
