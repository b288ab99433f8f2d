package fleet

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// grace is how long a watcher keeps, as unknown, the agents of a host that has signed off or was
// overwritten by another machine. A daemon that restarts has not ended its agents.
const grace = 45 * time.Second

const contested = "two machines publish under this name: set fleet.host on one of them"

// host is what is known of one key.
type host struct {
	name   string
	value  []byte
	stored time.Time // by the server's clock
	entry  Entry     // the last that was sound, without its rows
	agents []agent.Agent
	fault  error // why the latest value cannot be read

	held        []agent.Agent
	heldUntil   time.Time
	heldMachine string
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
	if entry.Machine == h.heldMachine && entry.LeaseMillis > 0 {
		h.held = nil
	}
	if (entry.Machine != h.entry.Machine || entry.LeaseMillis == 0) && len(h.agents) > 0 {
		h.held, h.heldUntil, h.heldMachine = h.agents, stored.Add(grace), h.entry.Machine
	}
	h.value, h.agents = value, entry.agents()
	h.held = slices.DeleteFunc(h.held, func(a agent.Agent) bool {
		return slices.ContainsFunc(entry.Agents, func(r Row) bool { return r.ID == a.ID })
	})
	h.entry, h.entry.Agents = entry, nil
	return true
}

// sight is what a reader can vouch for.
type sight struct {
	// now is the latest time on the server's clock up to which every write is known to have arrived.
	// It stands still when the reader is cut off or asleep, so that its own gap signs nobody off.
	now time.Time
	// lost is why the bucket is out of sight, or nil.
	lost error
}

func (h *host) state(s sight) reconcile.HostState {
	lapsed := h.entry.LeaseMillis == 0 || s.now.After(h.stored.Add(h.entry.lease()))
	switch {
	case h.fault == nil && lapsed && h.entry.Final:
		return reconcile.SignedOff
	case h.fault != nil, lapsed, s.lost != nil:
		return reconcile.Unreachable
	}
	return reconcile.Live
}

// status is the host's line in a snapshot.
func (h *host) status(s sight) reconcile.Host {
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

// rows returns the host's agents as they are to be shown.
func (h *host) rows(s sight) []agent.Agent {
	var sure, unsure []agent.Agent
	switch h.state(s) {
	case reconcile.Live:
		sure = h.agents
	case reconcile.Unreachable:
		unsure = h.agents
	}
	if h.holds(s) {
		unsure = slices.Concat(unsure, h.held)
	}
	rows := slices.Clone(sure)
	for _, a := range unsure {
		rows = append(rows, unknown(a, agent.Stamp(h.stored)))
	}
	return rows
}

func (h *host) holds(s sight) bool { return len(h.held) > 0 && s.now.Before(h.heldUntil) }
