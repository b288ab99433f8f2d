// Package process answers "is this pid still that process?", and lists the processes there are.
package process

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reconciler/reconcile/agent"
)

// Info is what the kernel says about a process without being asked for details.
type Info struct {
	PID     int
	Parent  int
	Name    string // cut to 15 bytes on Linux, 16 on macOS
	Start   uint64 // as in agent.Process
	TTY     string // such as pts/4; empty with no terminal
	Stopped bool
	// Exiting means that Linux is ending it. It runs no more code, and may have no folder any more.
	Exiting bool

	zombie, foreground bool
	mine               bool // only on macOS
}

// Table is the process table as one pass sees it. Each fact is read at most once, so the sources
// share one scan and agree with each other. It is safe for concurrent use.
type Table struct {
	listing listing
	infos   memo[Info]
	files   memo[[]string]
	entries memo[*entry]
	all     func() ([]Info, error)
	names   func() ([]Name, error)
	boot    func() time.Time

	innerPIDs func() map[innerPID]int
	mounts    memo[[]mount]

	created  time.Time
	previous atomic.Pointer[Table]
	failure  *failure
}

// NewTable returns a table that has read nothing yet.
func NewTable() *Table {
	t := &Table{listing: newListing(readAllInfos), boot: sync.OnceValue(bootTime), created: time.Now(), failure: &failure{}}
	t.all, t.names = sync.OnceValues(t.scan), sync.OnceValues(t.scanNames)
	t.innerPIDs = sync.OnceValue(t.indexInnerPIDs)
	return t
}

// Next returns a table for the next pass of a loop. It reuses this one's names, arguments, owners
// and folders for up to 10 seconds, and reads everything else again. t may be nil.
func (t *Table) Next() *Table {
	next := NewTable()
	if t != nil {
		t.previous.Store(nil)
		next.previous.Store(t)
	}
	return next
}

// Get returns a process, and whether it is alive. A zombie is returned, but is not alive.
func (t *Table) Get(pid int) (Info, bool) {
	if pid <= 0 {
		return Info{}, false
	}
	info := t.infos.get(pid, t.readInfo)
	return info, info.PID != 0 && !info.zombie
}

// readInfo takes a process that cannot be read to be as it was in the previous table.
func (t *Table) readInfo(pid int) Info {
	info, err := t.listing.info(pid)
	if previous := t.previous.Load(); t.failure.note(err) && previous != nil {
		info, _ = previous.infos.peek(pid)
	}
	return info
}

// All returns every live process. The caller must not change the slice.
func (t *Table) All() ([]Info, error) { return t.all() }

func (t *Table) scan() ([]Info, error) {
	pids, err := t.listing.pids()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	all := make([]Info, 0, len(pids))
	for _, pid := range pids {
		if info, ok := t.Get(pid); ok {
			all = append(all, info)
		}
	}
	return all, nil
}

// Args returns a process's command line. It can hold a prompt: never store, log or send it.
func (t *Table) Args(pid int) []string { return t.details(pid).args() }

// OpenFiles returns the paths by which we reach the files that a process has open, or none if they
// cannot be read.
func (t *Table) OpenFiles(pid int) []string {
	return t.files.get(pid, func(pid int) []string {
		paths := checked(t.failure, readOpenFiles)(pid)
		for i, path := range paths {
			paths[i] = t.HostPath(pid, path)
		}
		return paths
	})
}

// Sockets returns the paths of the Unix sockets that a process serves.
func (t *Table) Sockets(pid int) []string {
	return slices.Compact(slices.Sorted(slices.Values(readSockets(pid))))
}

// Dir returns a process's working folder as that process knows it, or "" if it cannot be read.
func (t *Table) Dir(pid int) string { return t.details(pid).dir() }

// CurrentDir is Dir as we reach it, and never comes from the cache.
func (t *Table) CurrentDir(pid int) string { return t.HostPath(pid, readDir(pid)) }

// Mine reports whether a process belongs to this user.
func (t *Table) Mine(pid int) bool { return t.details(pid).owned.get(pid, t.isMine) }

// BootTime returns when the machine started, by the wall clock as it is set now.
func (t *Table) BootTime() time.Time { return t.boot() }

// StartedAt returns when a process started. A step of the wall clock moves it: it is no identity.
func (t *Table) StartedAt(info Info) time.Time { return startedAt(info.Start, t.boot) }

// Lineage yields a process, then its parent, and so on.
func (t *Table) Lineage(pid int) iter.Seq[Info] {
	return func(yield func(Info) bool) {
		// Facts are read at different moments, so pid reuse could close a cycle.
		for range 256 {
			info, ok := t.Get(pid)
			if !ok || !yield(info) {
				return
			}
			pid = info.Parent
		}
	}
}

// Identity returns the claim by which a later pass can tell whether this process still runs.
func Identity(info Info) agent.Process {
	claim := here()
	claim.PID, claim.Start = info.PID, info.Start
	return claim
}

// IsLocal reports whether a claim is about a process of this machine, boot and pid namespace.
func IsLocal(claim agent.Process) bool {
	local := here()
	return !differ(claim.Machine, local.Machine) && !differ(claim.Boot, local.Boot) && !differ(claim.Namespace, local.Namespace)
}

// ErrUnverifiable marks a claim about a process that may be alive, but cannot be seen from here.
var ErrUnverifiable = errors.New("cannot be verified")

// clockSlack allows for a source that rounds its times, or notes them just before it forks.
const clockSlack = 2 * time.Second

// Verify returns the process that a claim names, or the reason why it is not running.
func (t *Table) Verify(claim agent.Process) (Info, error) {
	claim, local := t.Localise(claim), here()
	switch {
	case differ(claim.Machine, local.Machine):
		return Info{}, fmt.Errorf("pid %d is on another host and %w", claim.PID, ErrUnverifiable)
	case differ(claim.Boot, local.Boot):
		return Info{}, fmt.Errorf("pid %d is from before the last reboot", claim.PID)
	case differ(claim.Namespace, local.Namespace) && local.Namespace == hostNamespace && claim.Machine == local.Machine && t.Err() == nil:
		return Info{}, fmt.Errorf("process %d of a sandbox is gone", claim.PID)
	case differ(claim.Namespace, local.Namespace):
		return Info{}, fmt.Errorf("pid %d is in a pid namespace in which no such process is visible (a container?), and %w", claim.PID, ErrUnverifiable)
	}
	info, ok := t.Get(claim.PID)
	switch {
	case info.zombie:
		return Info{}, fmt.Errorf("process %d is gone: it is a zombie", claim.PID)
	case !ok && t.Err() != nil:
		return Info{}, fmt.Errorf("pid %d %w: %w", claim.PID, ErrUnverifiable, t.Err())
	case !ok:
		return Info{}, fmt.Errorf("process %d is gone", claim.PID)
	case claim.Start == 0 && claim.Seen.IsZero():
		return Info{}, fmt.Errorf("pid %d comes with no start time to check it against", claim.PID)
	case claim.Start != 0 && claim.Start != info.Start,
		claim.Start == 0 && t.StartedAt(info).After(claim.Seen.Add(clockSlack)):
		return Info{}, fmt.Errorf("process %d is gone: its pid was reused by one with another start time", claim.PID)
	case claim.Boot == "" && !claim.Seen.IsZero() && claim.Seen.Add(clockSlack).Before(t.BootTime()):
		return Info{}, fmt.Errorf("pid %d is from before the last reboot", claim.PID)
	}
	return info, nil
}

func differ(claimed, local string) bool { return claimed != "" && local != "" && claimed != local }

// memo remembers one fact per pid. It holds no lock while reading, since reading the command line
// of a process that is stuck in the kernel can hang.
type memo[T any] struct {
	mu    sync.Mutex
	known map[int]T
}

func (m *memo[T]) peek(pid int) (T, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.known[pid]
	return value, ok
}

func (m *memo[T]) get(pid int, read func(int) T) T {
	value, ok := m.peek(pid)
	if ok {
		return value
	}
	value = read(pid)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[int]T{}
	}
	m.known[pid] = value
	return value
}
