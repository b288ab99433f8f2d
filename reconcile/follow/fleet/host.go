package fleet

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const contested = "two machines publish under this name: set fleet.host on one of them"

// host is what is known of one key.
type host struct {
	name   string
	stored time.Time // by the server's clock
	fault  error     // why the latest value cannot be read
	// value is the last valid one. entry is that decoded, and has its rows only until they are listed.
	value []byte
	entry Entry
	// listedAs is its state when its rows were last listed, or "" if they have changed since.
	listedAs reconcile.HostState
}

// take notes a value.
func (h *host) take(value []byte, stored time.Time) {
	h.stored = stored
	if h.fault == nil && h.value != nil && bytes.Equal(h.value, value) {
		return // a heartbeat
	}
	entry, err := decode(h.name, value)
	h.listedAs, h.fault = "", err
	if err == nil {
		h.value, h.entry = value, entry
	}
}

// syncState is how current a reader's copy of the bucket is.
type syncState struct {
	// now is the latest time on the server's clock up to which every write is known to have arrived.
	// It does not advance while the reader is disconnected or asleep, so no lease lapses because of that.
	now time.Time
	// err is why the bucket cannot be read, or nil.
	err error
}

func (h *host) state(s syncState) reconcile.HostState {
	lapsed := h.entry.LeaseMillis == 0 || s.now.After(h.stored.Add(h.entry.lease()))
	switch {
	case h.fault == nil && lapsed && h.entry.Final:
		return reconcile.SignedOff
	case h.fault != nil, lapsed, s.err != nil:
		return reconcile.Unreachable
	}
	return reconcile.Live
}

// status is the host's line in a snapshot.
func (h *host) status(s syncState) reconcile.Host {
	status := reconcile.Host{Name: h.name, State: h.state(s), LastSeen: agent.Stamp(h.stored)}
	switch {
	case h.fault != nil:
		status.Error = "its entry cannot be read: " + h.fault.Error()
	case status.State != reconcile.Live:
	case h.entry.Contested:
		status.Error = contested
	case h.entry.Omitted > 0:
		status.Error = fmt.Sprintf("it left out %d of its agents, to keep within the limits of an entry", h.entry.Omitted)
	case h.entry.FailedSources > 0:
		status.Error = "a source is failing there, so agents may be missing: run `reconciler doctor` on it"
	}
	return status
}

// listing is what a host says of its agents. The zero value says nothing about any agent.
type listing struct {
	host string
	rows []Row
	// lostAt is when an unreachable host last wrote. It is zero for a live one.
	lostAt   time.Time
	complete bool
	ended    []agent.ID
}

// hasEnded reports whether an agent that is not among the rows is known to have ended.
func (l listing) hasEnded(id agent.ID) bool { return l.complete || slices.Contains(l.ended, id) }

// agents returns the rows as they are to be shown.
func (l listing) agents() []agent.Agent {
	agents := make([]agent.Agent, 0, len(l.rows))
	for i := range l.rows {
		a := l.rows[i].agent(l.host)
		if !l.lostAt.IsZero() {
			a = unknown(a, agent.Stamp(l.lostAt))
		}
		agents = append(agents, a)
	}
	return agents
}

// list hands over the decoded rows. They are needed again only if the host's state changes under the
// same value, which is rare enough to decode it again.
func (h *host) list(state reconcile.HostState) listing {
	l := listing{host: h.name, rows: h.entry.Agents, complete: h.entry.complete(), ended: h.entry.Ended}
	h.entry.Agents = nil
	if state == reconcile.SignedOff {
		return listing{}
	}
	if l.rows == nil && h.value != nil {
		entry, _ := decode(h.name, h.value) // it was valid before
		l.rows = entry.Agents
	}
	if state == reconcile.Unreachable {
		l.lostAt = h.stored
	}
	return l
}
