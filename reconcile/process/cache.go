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
	name               string
	firstSeen, expires time.Time

	innerPID func() innerPID
	once     sync.Once
	details  details
}

// details are read when they are first asked for.
type details struct {
	start uint64
	args  func() []string
	mine  func() bool
	dir   func() string
	// mountNamespace is "" for our own.
	mountNamespace func() string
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
	pids, err := listPIDs()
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
	e := &entry{firstSeen: t.created, innerPID: sync.OnceValue(func() innerPID { return readInnerPID(pid) })}
	if info, ok := t.infos.peek(pid); ok {
		e.name = info.Name
	} else {
		e.name = checked(t.failure, readName)(pid)
	}
	if old != nil && old.name == e.name {
		e.firstSeen = old.firstSeen
	}
	e.expires = t.created.Add(min(t.created.Sub(e.firstSeen), maxCacheAge))
	return e
}

// details uses the cache only if its entry is for the process that has the pid now.
func (t *Table) details(pid int) details {
	info, _ := t.Get(pid)
	e := t.entries.get(pid, t.renewEntry)
	e.once.Do(func() { e.details = t.newDetails(pid, info.Start) })
	if e.name != info.Name || e.details.start != info.Start {
		return t.newDetails(pid, info.Start)
	}
	return e.details
}

func (t *Table) newDetails(pid int, start uint64) details {
	failure := t.failure // the entry outlives the table, and must not keep it in memory
	return details{
		start:          start,
		args:           sync.OnceValue(func() []string { return checked(failure, readArgs)(pid) }),
		mine:           sync.OnceValue(func() bool { return isMine(pid) }),
		dir:            sync.OnceValue(func() string { return readDir(pid) }),
		mountNamespace: sync.OnceValue(func() string { return readMountNamespace(pid) }),
	}
}
