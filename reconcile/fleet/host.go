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
	value  []byte
	stored time.Time // by the server's clock
	entry  Entry     // the last valid one, without its rows
	agents []agent.Agent
	fault  error // why the latest value cannot be read
}

// take notes a value, and reports whether it is more than a heartbeat.
func (h *host) take(value []byte, stored time.Time) (changed bool) {
	h.stored = stored
	if h.value != nil && bytes.Equal(h.value, value) {
		return false
	}
	entry, err := decode(h.name, value)
	if h.value, h.fault = nil, err; err != nil {
		return true
	}
	h.value, h.agents = value, entry.agents()
	h.entry, h.entry.Agents = entry, nil
	return true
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

// listing is a host's agents as they are to be shown. The zero value says nothing about any agent.
type listing struct {
	rows     []agent.Agent
	complete bool
	ended    []agent.ID
}

// hasEnded reports whether an agent that is not among the rows is known to have ended.
func (l listing) hasEnded(id agent.ID) bool { return l.complete || slices.Contains(l.ended, id) }

func (h *host) listing(s syncState) listing {
	state := h.state(s)
	if state == reconcile.SignedOff {
		return listing{}
	}
	rows := slices.Clone(h.agents)
	if state == reconcile.Unreachable {
		for i := range rows {
			rows[i] = unknown(rows[i], agent.Stamp(h.stored))
		}
	}
	return listing{rows, h.entry.complete(), h.entry.Ended}
}
