package fleet

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// view is a watcher's list of every host. Each host has a tracker of its own and the lists stay in
// order, so that a change on one host costs a copy of the others' rows and nothing more.
type view struct {
	self            string
	local           reconcile.Snapshot
	localPending    time.Time
	remotes         map[string]*remote
	agents, settled []agent.Agent
}

func newView(self string) *view { return &view{self: self, remotes: map[string]*remote{}} }

// update takes what is new here, if anything, and in the fleet.
func (v *view) update(here *reconcile.Update, n delta, now time.Time) reconcile.Update {
	parts := v.track(n.listings, now)
	if here != nil {
		v.local, v.localPending = here.Snapshot, here.Pending
		here.Agents, here.Settled = onHost(v.self, here.Agents), onHost(v.self, here.Settled)
		for i := range here.Transitions {
			here.Transitions[i].Host = v.self
		}
		parts[v.self] = *here
	}
	update := reconcile.Update{Snapshot: n.addTo(v.local, v.self), First: here != nil && here.First}
	var agents, settled [][]agent.Agent
	update.Renamed, update.Gone = map[agent.Key]agent.Key{}, map[agent.Key]agent.Agent{}
	for host, part := range parts {
		for from, to := range part.Renamed {
			update.Renamed[agent.Key{Host: host, ID: from.ID}] = agent.Key{Host: host, ID: to.ID}
		}
		for key, a := range part.Gone {
			a.Host = host
			update.Gone[agent.Key{Host: host, ID: key.ID}] = a
		}
		agents, settled = append(agents, part.Agents), append(settled, part.Settled)
		update.Transitions = append(update.Transitions, part.Transitions...)
	}
	slices.SortFunc(update.Transitions, agent.ByTime)
	replaced := func(host string) bool { _, is := parts[host]; return is }
	v.agents, v.settled = mergeSorted(v.agents, replaced, agents), mergeSorted(v.settled, replaced, settled)
	update.ObservedAt, update.Agents, update.Settled = agent.Stamp(now), v.agents, v.settled
	update.Pending = earlier(v.localPending, v.pending())
	return update
}

// track updates the hosts that have a new listing, or a change that is due.
func (v *view) track(listings map[string]listing, now time.Time) map[string]reconcile.Update {
	for name, l := range listings {
		if v.remotes[name] == nil {
			v.remotes[name] = &remote{}
		}
		v.remotes[name].take(l, now)
	}
	parts := map[string]reconcile.Update{}
	for name, r := range v.remotes {
		if due := earlier(r.pending, r.recheck); due.IsZero() || due.After(now) {
			continue
		}
		parts[name] = r.update(name, now)
		if len(r.rows)+len(r.missing) == 0 && r.pending.IsZero() {
			delete(v.remotes, name)
		}
	}
	return parts
}

func (v *view) pending() (first time.Time) {
	for _, r := range v.remotes {
		first = earlier(first, r.pending)
	}
	return first
}

// due fires when another host's state has held long enough to settle.
func (v *view) due() <-chan time.Time {
	if at := v.pending(); !at.IsZero() {
		return time.After(time.Until(at))
	}
	return nil
}

// earlier takes a zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// mergeSorted returns a new list in order of urgency: the sorted one, less the rows of the hosts that
// are replaced, plus the fresh rows.
func mergeSorted(sorted []agent.Agent, replaced func(host string) bool, fresh [][]agent.Agent) []agent.Agent {
	var added []*agent.Agent // rows are large, and pointers sort faster
	for _, rows := range fresh {
		for i := range rows {
			added = append(added, &rows[i])
		}
	}
	slices.SortFunc(added, func(a, b *agent.Agent) int { return agent.ByUrgency(*a, *b) })
	all := make([]agent.Agent, 0, len(sorted)+len(added))
	keep := func(rows []agent.Agent) {
		for i := range rows {
			if !replaced(rows[i].Host) {
				all = append(all, rows[i])
			}
		}
	}
	for _, a := range added {
		at, _ := slices.BinarySearchFunc(sorted, *a, agent.ByUrgency)
		keep(sorted[:at])
		all, sorted = append(all, *a), sorted[at:]
	}
	keep(sorted)
	return all
}
