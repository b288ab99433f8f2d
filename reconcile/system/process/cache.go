package process

import (
	"fmt"
	"sync"
	"time"
)

// maxCacheAge is the longest that a loop reuses the name, arguments, owner and folder of a process.
// An agent that replaces an old shell by exec, and writes no file, can be found that late.
const maxCacheAge = 10 * time.Second

// entry caches the facts about a process that rarely change, since a loop meets the same hundreds of
// processes in every pass. It is valid for as long as the process had been known when it was made.
type entry struct {
	pid                int
	name               string
	firstSeen, expires time.Time

	inner   lazy[innerPID]
	details lazy[*details]
}

func (e *entry) innerPID() innerPID { return e.inner.get(e.pid, readInnerPID) }

// details are read when they are first asked for.
type details struct {
	pid   int
	start uint64
	// failure is that of the table that made them. They outlive it, and must not keep it in memory.
	failure *failure

	commandLine       lazy[[]string]
	owned             lazy[bool]
	folder, namespace lazy[string]
}

func (d *details) args() []string { return d.commandLine.get(d.pid, checked(d.failure, readArgs)) }
func (d *details) dir() string    { return d.folder.get(d.pid, readDir) }

// mountNamespace returns "" for our own.
func (d *details) mountNamespace() string { return d.namespace.get(d.pid, readMountNamespace) }

// lazy is a fact about a process that is read once. Unlike sync.OnceValue, it allocates nothing.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(pid int, read func(int) T) T {
	l.once.Do(func() { l.value = read(pid) })
	return l.value
}

// Name is a pid with the name of its process.
type Name struct {
	PID  int
	Name string
}

// Names lists every process, which may have ended or changed its name since: check with [Table.Get].
// It costs less than [Table.All]. The caller must not change the slice.
func (t *Table) Names() ([]Name, error) { return t.names() }

func (t *Table) scanNames() ([]Name, error) {
	pids, err := t.listing.pids()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	names := make([]Name, len(pids))
	for i, pid := range pids {
		names[i] = Name{pid, t.entries.get(pid, t.renewEntry).name}
	}
	return names, nil
}

func (t *Table) renewEntry(pid int) *entry {
	var old *entry
	if previous := t.previous.Load(); previous != nil && previous.Err() == nil {
		old, _ = previous.entries.peek(pid)
	}
	if old != nil && t.created.Before(old.expires) {
		return old
	}
	e := &entry{pid: pid, firstSeen: t.created}
	if info, ok := t.infos.peek(pid); ok {
		e.name = info.Name
	} else {
		e.name = checked(t.failure, t.listing.name)(pid)
	}
	if old != nil && old.name == e.name {
		e.firstSeen = old.firstSeen
	}
	e.expires = t.created.Add(min(t.created.Sub(e.firstSeen), maxCacheAge))
	return e
}

// details uses the cache only if its entry is for the process that has the pid now.
func (t *Table) details(pid int) *details {
	info, _ := t.Get(pid)
	fresh := func(pid int) *details { return &details{pid: pid, start: info.Start, failure: t.failure} }
	e := t.entries.get(pid, t.renewEntry)
	if cached := e.details.get(pid, fresh); e.name == info.Name && cached.start == info.Start {
		return cached
	}
	return fresh(pid)
}
