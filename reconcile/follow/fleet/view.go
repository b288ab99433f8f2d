package fleet

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// view turns the changes of a fleet into updates. Each host has a tracker of its own, so that a change
// on one host does not touch the rows of the others.
type view struct {
	self    string
	local   reconcile.Update // the latest, without its changes
	remotes map[string]*remote
	timed   map[string]*remote // those that have something pending, or to recheck
}

func newView(self string) *view {
	return &view{self: self, remotes: map[string]*remote{}, timed: map[string]*remote{}}
}

// update takes what is new here, if anything, and in the fleet.
func (v *view) update(here *reconcile.Update, n delta, now time.Time) reconcile.Update {
	if here != nil {
		v.local = reconcile.Update{Snapshot: here.Snapshot, Settled: onHost(v.self, here.Settled), Pending: here.Pending}
		v.local.Agents, v.local.Ended = onHost(v.self, here.Agents), onHost(v.self, here.Ended)
	}
	update := v.local
	update.Snapshot, update.Remote = n.addTo(update.Snapshot, v.self), map[string]reconcile.HostRows{}
	update.Renamed, update.Gone = map[agent.Key]agent.Key{}, map[agent.Key]agent.Agent{}
	if here != nil {
		update.First = here.First
		addChanges(&update, v.self, *here)
	}
	for name, l := range n.listings {
		if v.remotes[name] == nil {
			v.remotes[name] = &remote{tracker: &reconcile.Tracker{}}
		}
		v.remotes[name].take(l, now)
		v.track(&update, name, now)
	}
	for name, r := range v.timed {
		if !earlier(r.pending, r.recheck).After(now) {
			v.track(&update, name, now)
		}
	}
	slices.SortFunc(update.Transitions, agent.ByTime)
	update.ObservedAt, update.Pending = agent.Stamp(now), earlier(update.Pending, v.pending())
	return update
}

// track adds one host to an update.
func (v *view) track(update *reconcile.Update, name string, now time.Time) {
	r := v.remotes[name]
	part := r.update(name, now)
	update.Remote[name] = reconcile.HostRows{Agents: part.Agents, Settled: part.Settled}
	addChanges(update, name, part)
	if v.timed[name] = r; earlier(r.pending, r.recheck).IsZero() {
		delete(v.timed, name)
		if len(r.rows) == 0 {
			delete(v.remotes, name)
		}
	}
}

// addChanges copies one host's changes into an update, under that host's name.
func addChanges(update *reconcile.Update, host string, part reconcile.Update) {
	for from, to := range part.Renamed {
		update.Renamed[agent.Key{Host: host, ID: from.ID}] = agent.Key{Host: host, ID: to.ID}
	}
	for key, a := range part.Gone {
		a.Host = host
		update.Gone[agent.Key{Host: host, ID: key.ID}] = a
	}
	for _, t := range part.Transitions {
		t.Host = host
		update.Transitions = append(update.Transitions, t)
	}
}

func (v *view) pending() (first time.Time) {
	for _, r := range v.timed {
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
