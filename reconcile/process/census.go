package process

import (
	"fmt"
	"sync"
	"time"
)

// mostTrust is how long a loop may go without looking at the name of a process again. It is how
// late the loop can be to discover an agent that replaces an old shell by exec and writes no file.
const mostTrust = 10 * time.Second

// census is what the scans of a loop remember, since hundreds of processes are of no interest pass
// after pass. A process is trusted to stay as it is for as long as it has been known.
type census struct {
	mu    sync.Mutex
	known map[int]*resident
}

// resident does not change once it is in the census, so passes that overlap can share it.
type resident struct {
	name         string
	start        uint64 // 0 unless its name was of interest
	first, until time.Time
	args         func() []string
	mine         func() bool
	dir          func() string
}

// Next returns a table for the next pass of a loop. It reads everything afresh but the names,
// arguments, owners and folders that [Table.Named] has come to trust.
func (t *Table) Next() *Table {
	next := NewTable()
	if t != nil {
		next.census = t.census
	}
	return next
}

// Named returns the live processes whose names are of interest. Only the first call on a table
// scans, so every caller must pass the same test. The caller must not change the slice.
func (t *Table) Named(ofInterest func(name string) bool) ([]Info, error) {
	t.named.once.Do(func() { t.named.found, t.named.err = t.scanNames(ofInterest, time.Now()) })
	return t.named.found, t.named.err
}

func (t *Table) scanNames(ofInterest func(string) bool, now time.Time) ([]Info, error) {
	pids, err := listPIDs()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	before, known := t.census.residents(), make(map[int]*resident, len(pids))
	var found []Info
	for _, pid := range pids {
		r := before[pid]
		if r == nil || !now.Before(r.until) {
			r = renewed(r, t.name(pid), now)
		}
		if ofInterest(r.name) {
			if info, alive := t.Get(pid); alive && ofInterest(info.Name) {
				r, found = r.as(info, now), append(found, info)
			}
		}
		known[pid] = r
	}
	t.census.mu.Lock()
	defer t.census.mu.Unlock()
	t.census.known = known
	return found, nil
}

func (c *census) residents() map[int]*resident {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

// name costs less than Get, unless another source has already asked for the rest.
func (t *Table) name(pid int) string {
	if info, ok := t.infos.peek(pid); ok {
		return info.Name
	}
	return readName(pid)
}

func renewed(old *resident, name string, now time.Time) *resident {
	r := &resident{name: name, first: now}
	if old != nil && old.name == name {
		r.first = old.first
	}
	r.until = now.Add(min(now.Sub(r.first), mostTrust))
	return r
}

// as returns a resident for exactly that process, whose details are read when first asked for.
func (r *resident) as(info Info, now time.Time) *resident {
	if r.args != nil && r.start == info.Start && r.name == info.Name {
		return r
	}
	exact := *r
	if r.args != nil || r.name != info.Name { // the pid was reused, or the process is another program now
		exact = *renewed(nil, info.Name, now)
	}
	exact.start = info.Start
	exact.args = sync.OnceValue(func() []string { return readArgs(info.PID) })
	exact.mine = sync.OnceValue(func() bool { return isMine(info.PID) })
	exact.dir = sync.OnceValue(func() string { return readDir(info.PID) })
	return &exact
}

// resident returns what the census has on a process, if it is still that process.
func (t *Table) resident(pid int) *resident {
	r := t.census.residents()[pid]
	if r == nil || r.args == nil {
		return nil
	}
	if info, _ := t.Get(pid); info.Start != r.start || info.Name != r.name {
		return nil
	}
	return r
}
