package fleet

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// view turns the changes of a fleet into updates. Each host has a tracker of its own, since two hosts
// can have the same id, and an agent that one host no longer lists has not always ended.
type view struct {
	self    string
	local   reconcile.Update // the latest, without its changes
	remotes map[string]*remote
}

func newView(self string) *view { return &view{self: self, remotes: map[string]*remote{}} }

// update takes what is new here, if anything, and in the fleet.
func (v *view) update(here *reconcile.Update, n delta, now time.Time) reconcile.Update {
	if here != nil {
		v.local = reconcile.Update{Snapshot: here.Snapshot, Settled: onHost(v.self, here.Settled), Pending: here.Pending, Failures: here.Failures}
		v.local.Agents, v.local.Ended = onHost(v.self, here.Agents), onHost(v.self, here.Ended)
	}
	update := v.local
	update.RemoteOnly = here == nil
	update.Snapshot = n.addTo(update.Snapshot, v.self)
	update.Renamed, update.LastRows = map[agent.Key]agent.Key{}, map[agent.Key]agent.Agent{}
	if here != nil {
		update.First = here.First
		addChanges(&update, v.self, *here)
	}
	for name, l := range n.listings {
		if v.remotes[name] == nil {
			v.remotes[name] = &remote{tracker: &reconcile.Tracker{}}
		}
		v.remotes[name].take(l, now)
	}
	listed, settled := [][]agent.Agent{update.Agents}, [][]agent.Agent{update.Settled}
	for name, r := range v.remotes {
		_, changed := n.listings[name]
		due := earlier(r.pending, r.recheck)
		if changed || !due.IsZero() && !due.After(now) {
			addChanges(&update, name, r.update(name, now))
		}
		listed, settled = append(listed, r.listed), append(settled, r.settled)
		if len(r.rows) == 0 && earlier(r.pending, r.recheck).IsZero() {
			delete(v.remotes, name)
		}
	}
	update.Agents, update.Settled = agent.Sorted(listed...), slices.Concat(settled...)
	slices.SortFunc(update.Transitions, agent.ByTime)
	update.ObservedAt, update.Pending = agent.Stamp(now), earlier(update.Pending, v.pending())
	return update
}

// addChanges copies one host's changes into an update, under that host's name.
func addChanges(update *reconcile.Update, host string, part reconcile.Update) {
	for from, to := range part.Renamed {
		update.Renamed[agent.Key{Host: host, ID: from.ID}] = agent.Key{Host: host, ID: to.ID}
	}
	for key, a := range part.LastRows {
		a.Host = host
		update.LastRows[agent.Key{Host: host, ID: key.ID}] = a
	}
	for _, t := range part.Transitions {
		t.Host = host
		update.Transitions = append(update.Transitions, t)
	}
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
