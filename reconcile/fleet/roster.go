package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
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

// roster is a reader's copy of the bucket. It outlives any one link: a host that is missing after
// a server has lost its data turns unreachable like any other that is silent.
type roster struct {
	name, machine string // our own
	changed       chan struct{}

	mu     sync.Mutex
	sight  sight
	hosts  map[string]*host
	shown  map[string]reconcile.HostState // when each host's rows were last taken; "" if they have changed since
	bytes  int
	passed string // why some key is not among the hosts
}

func newRoster(cfg *config.Config) *roster {
	return &roster{
		name: cfg.Fleet.Name(), machine: machineOf(cfg.Env),
		changed: make(chan struct{}, 1), hosts: map[string]*host{}, shown: map[string]reconcile.HostState{},
	}
}

func (r *roster) take(stored jetstream.KeyValueEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, ok := nameOf(stored.Key())
	h := r.hosts[name]
	switch {
	case !ok && stored.Operation() == jetstream.KeyValuePut:
		r.passed = fmt.Sprintf("the key %.60q is no host's name", stored.Key())
		return
	case !ok:
		return
	case stored.Operation() != jetstream.KeyValuePut:
		r.remove(name)
		return
	}
	others := r.bytes
	if h != nil {
		others -= len(h.value)
	}
	switch {
	case h == nil && len(r.hosts) == maxHosts, others+min(len(stored.Value()), maxEntry) > maxBytes:
		r.remove(name)
		r.passed = fmt.Sprintf("the bucket is over the limit of %d hosts or %d MiB, so some hosts are missing", maxHosts, maxBytes>>20)
		return
	case h == nil:
		h = &host{name: name}
		r.hosts[name] = h
	}
	if h.take(stored.Value(), stored.Created()) {
		r.shown[name] = ""
	}
	r.bytes = others + len(h.value)
	if r.shown[name] != h.state(r.sight) {
		wake.Offer(r.changed)
	}
}

func (r *roster) remove(name string) {
	if h := r.hosts[name]; h != nil {
		r.bytes -= len(h.value)
		delete(r.hosts, name)
		wake.Offer(r.changed)
	}
}

// advance notes that every write up to that time has arrived. The server drops old entries
// without a word, so they are dropped here by the same rule.
func (r *roster) advance(now time.Time, maxAge time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sight.lost != nil || r.sight.now.IsZero() {
		wake.Offer(r.changed)
	}
	r.sight = sight{now: now}
	for name, h := range r.hosts {
		if now.Sub(h.stored) > cmp.Or(maxAge, retention) {
			r.remove(name)
		} else if r.shown[name] != h.state(r.sight) {
			wake.Offer(r.changed)
		}
	}
}

func (r *roster) lose(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sight.lost = cause
	wake.Offer(r.changed)
}

// news is the fleet as it stands, with rows only for the hosts whose rows may have changed.
type news struct {
	hosts    []reconcile.Host
	errors   []reconcile.SourceError
	listings map[string]listing // empty for a host that has gone
}

func (r *roster) news() news {
	r.mu.Lock()
	defer r.mu.Unlock()
	n := news{hosts: make([]reconcile.Host, 0, len(r.hosts)+1), listings: map[string]listing{}}
	for name := range r.shown {
		if r.hosts[name] == nil {
			delete(r.shown, name)
			if name != r.name {
				n.listings[name] = listing{}
			}
		}
	}
	for name, h := range r.hosts {
		now := h.state(r.sight)
		// This machine's rows come from the local pass, even if its daemon goes by another name.
		if name != r.name && h.entry.Machine != r.machine {
			n.hosts = append(n.hosts, h.status(r.sight))
			if r.shown[name] != now {
				n.listings[name] = h.listing(r.sight)
			}
		}
		r.shown[name] = now
	}
	n.hosts = append(n.hosts, r.self())
	slices.SortFunc(n.hosts, func(a, b reconcile.Host) int { return cmp.Compare(a.Name, b.Name) })
	n.errors = r.errors(n.hosts)
	return n
}

func (r *roster) self() reconcile.Host {
	self := reconcile.Host{Name: r.name, State: reconcile.Live, Local: true}
	if h := r.hosts[r.name]; h != nil && h.state(r.sight) == reconcile.Live && (h.entry.Contested || h.entry.Machine != r.machine) {
		self.Error = contested
	}
	return self
}

func (r *roster) errors(hosts []reconcile.Host) []reconcile.SourceError {
	if r.sight.lost != nil {
		return []reconcile.SourceError{{Source: agent.Fleet.Name, Error: agent.Printable(r.sight.lost.Error())}}
	}
	var failures []reconcile.SourceError
	if r.passed != "" {
		failures = append(failures, reconcile.SourceError{Source: agent.Fleet.Name + "-bucket", Error: r.passed})
	}
	for _, h := range hosts {
		if h.Error != "" {
			failures = append(failures, reconcile.SourceError{Source: agent.Fleet.Name + ":" + h.Name, Error: h.Error})
		}
	}
	return failures
}
