package codex

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

const (
	locksFolder = "thread-writer-locks"
	idLength    = len("00000000-0000-0000-0000-000000000000")
)

// thread is a conversation that some Codex process has loaded.
type thread struct {
	id     string
	holder scan.Match
	opened time.Time
	path   string // of its rollout, which it has from its first prompt on
	rollout
	// live is its status according to the daemon, if the daemon was asked and answered.
	live agent.Status
}

// root is one CODEX_HOME.
type root struct {
	dir string // with links resolved, as the kernel names open files
	// locks holds the ids that have a lock file. A file proves nothing: SIGKILL leaves it behind.
	locks []string
	// lockless marks a Codex from before thread locks, whose threads are known by their open rollouts.
	lockless bool
}

func openRoot(dir string) (root, error) {
	resolved, err := fileio.EvalSymlinks(dir)
	if err != nil {
		return root{}, err
	}
	names, err := fileio.Names(filepath.Join(resolved, locksFolder))
	r := root{dir: resolved}
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, ".lock"); ok && !strings.HasPrefix(id, ".") {
			r.locks = append(r.locks, id)
		}
	}
	if len(names) == 0 {
		_, missing := os.Stat(filepath.Join(resolved, locksFolder))
		r.lockless = errors.Is(missing, fs.ErrNotExist)
	}
	return r, err
}

// threads finds the locks among the processes' descriptors. Asking with flock would take a lock,
// and F_GETLK does not see this kind. The processes come oldest first, so a fork that has yet to run
// its command is not taken for the holder.
func (r root) threads(table *process.Table, processes []scan.Match) []*thread {
	var threads []*thread
	seen := map[string]bool{}
	for _, holder := range processes {
		ids, rollouts := r.heldBy(table.OpenFiles(holder.PID))
		for _, id := range ids {
			if seen[id] {
				continue
			}
			seen[id] = true
			t := &thread{id: id, holder: holder, path: rollouts[id], opened: table.StartedAt(holder.Info)}
			// The file is made as the thread opens, unless a killed process left one.
			if lock, err := os.Stat(r.lockPath(id)); err == nil {
				t.opened = later(t.opened, lock.ModTime())
			}
			threads = append(threads, t)
		}
	}
	slices.SortFunc(threads, func(a, b *thread) int { return cmp.Or(a.opened.Compare(b.opened), cmp.Compare(a.id, b.id)) })
	return threads
}

func (r root) lockPath(id string) string { return r.dir + "/" + locksFolder + "/" + id + ".lock" }

func (r root) heldBy(files []string) (ids []string, rollouts map[string]string) {
	rollouts = map[string]string{}
	for _, file := range files {
		name := filepath.Base(file)
		if id, ok := strings.CutSuffix(name, ".lock"); ok && file == r.lockPath(id) && slices.Contains(r.locks, id) {
			ids = append(ids, id)
		}
		if id := threadOf(name); id != "" {
			rollouts[id] = file
			if r.lockless && r.contains(file) {
				ids = append(ids, id)
			}
		}
	}
	return ids, rollouts
}

// threadOf returns the id in the name of a rollout, or "" for any other name.
func threadOf(name string) string {
	if stem, ok := strings.CutSuffix(name, ".jsonl"); ok && strings.HasPrefix(stem, "rollout-") && len(stem) > idLength {
		return stem[len(stem)-idLength:]
	}
	return ""
}

func (r root) contains(file string) bool { return strings.HasPrefix(file, r.dir+"/") }

// current returns the daemon's status for the thread, or else the rollout's.
func (t *thread) current() agent.Status { return cmp.Or(t.live, t.status) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
