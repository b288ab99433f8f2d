package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/wake"
)

// The limits on what a reader keeps, whatever the bucket holds.
const (
	maxHosts = 10_000
	maxBytes = 64 << 20
)

// cache is a reader's copy of the bucket. It outlives any one link: a host that is missing after
// a server has lost its data turns unreachable like any other that is silent.
type cache struct {
	name, machine string // our own
	changed       chan struct{}
	receiving     atomic.Bool // the server has begun to send the entries

	mu        sync.Mutex
	syncState syncState
	hosts     map[string]*host
	sorted    []*host  // by name; nil after one is added or removed
	removed   []string // since the last delta
	bytes     int
	skipped   string // why a key was skipped
}

func newCache(cfg *config.Config) *cache {
	return &cache{
		name: cfg.Fleet.Name(), machine: machineOf(cfg.Env),
		changed: make(chan struct{}, 1), hosts: map[string]*host{},
	}
}

func (c *cache) take(stored jetstream.KeyValueEntry) {
	c.receiving.Store(true)
	c.mu.Lock()
	defer c.mu.Unlock()
	name, ok := nameOf(stored.Key())
	h := c.hosts[name]
	switch {
	case !ok && stored.Operation() == jetstream.KeyValuePut:
		c.skipped = fmt.Sprintf("the key %.60q is no host's name", stored.Key())
		return
	case !ok:
		return
	case stored.Operation() != jetstream.KeyValuePut:
		c.remove(name)
		return
	}
	others := c.bytes
	if h != nil {
		others -= len(h.value)
	}
	switch {
	case h == nil && len(c.hosts) == maxHosts, others+min(len(stored.Value()), maxEntry) > maxBytes:
		c.remove(name)
		c.skipped = fmt.Sprintf("the bucket is over the limit of %d hosts or %d MiB, so some hosts are missing", maxHosts, maxBytes>>20)
		return
	case h == nil:
		h = &host{name: name}
		c.hosts[name], c.sorted = h, nil
	}
	h.take(stored.Value(), stored.Created())
	c.bytes = others + len(h.value)
	if h.listedAs != h.state(c.syncState) {
		wake.Offer(c.changed)
	}
}

func (c *cache) remove(name string) {
	if h := c.hosts[name]; h != nil {
		c.bytes -= len(h.value)
		delete(c.hosts, name)
		c.sorted, c.removed = nil, append(c.removed, name)
		wake.Offer(c.changed)
	}
}

// advance notes that every write up to that time has arrived. The server drops old entries
// without an event, so they are dropped here by the same rule.
func (c *cache) advance(now time.Time, maxAge time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncState.err != nil || c.syncState.now.IsZero() {
		wake.Offer(c.changed)
	}
	c.syncState = syncState{now: now}
	for name, h := range c.hosts {
		if now.Sub(h.stored) > cmp.Or(maxAge, retention) {
			c.remove(name)
		} else if h.listedAs != h.state(c.syncState) {
			wake.Offer(c.changed)
		}
	}
}

func (c *cache) fail(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.syncState.err = cause
	wake.Offer(c.changed)
}

// delta is the state of every host, with a listing only for the hosts whose rows may have changed.
type delta struct {
	hosts    []reconcile.Host
	errors   []reconcile.SourceError
	listings map[string]listing // empty for a host that has gone
}

func (c *cache) delta() delta {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := delta{hosts: make([]reconcile.Host, 0, len(c.hosts)+1), listings: map[string]listing{}}
	for _, name := range c.removed {
		n.listings[name] = listing{}
	}
	c.removed = nil
	if c.sorted == nil {
		c.sorted = slices.SortedFunc(maps.Values(c.hosts), func(a, b *host) int { return cmp.Compare(a.name, b.name) })
	}
	for _, h := range c.sorted {
		status := h.status(c.syncState)
		// This machine's rows come from the local pass, even if its daemon goes by another name.
		isOurs := h.name == c.name || h.entry.Machine == c.machine
		if !isOurs {
			n.hosts = append(n.hosts, status)
		}
		switch {
		case h.listedAs == status.State:
		case isOurs:
			n.listings[h.name] = listing{} // the name may have been another machine's until now
		default:
			n.listings[h.name] = h.list(status.State)
		}
		h.listedAs = status.State
	}
	delete(n.listings, c.name)
	at, _ := slices.BinarySearchFunc(n.hosts, c.name, func(h reconcile.Host, name string) int { return cmp.Compare(h.Name, name) })
	n.hosts = slices.Insert(n.hosts, at, c.self())
	n.errors = c.errors(n.hosts)
	return n
}

func (c *cache) self() reconcile.Host {
	self := reconcile.Host{Name: c.name, State: reconcile.Live, Local: true}
	if h := c.hosts[c.name]; h != nil && h.state(c.syncState) == reconcile.Live && (h.entry.Contested || h.entry.Machine != c.machine) {
		self.Error = contested
	}
	return self
}

func (c *cache) errors(hosts []reconcile.Host) []reconcile.SourceError {
	if c.syncState.err != nil {
		return []reconcile.SourceError{{Source: agent.Fleet.Name, Error: agent.Printable(c.syncState.err.Error())}}
	}
	var failures []reconcile.SourceError
	if c.skipped != "" {
		failures = append(failures, reconcile.SourceError{Source: agent.Fleet.Name + "-bucket", Error: c.skipped})
	}
	for i := range hosts {
		if h := &hosts[i]; h.Error != "" {
			failures = append(failures, reconcile.SourceError{Source: agent.Fleet.Name + ":" + h.Name, Error: h.Error})
		}
	}
	return failures
}
