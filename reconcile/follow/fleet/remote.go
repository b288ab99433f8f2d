package fleet

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// An agent that is missing from its host's entry, with no evidence that it ended, is listed as unknown
// for listMissingFor. It stays in Update.Settled, and so is not gone, for keepMissingFor.
const (
	listMissingFor = 45 * time.Second
	keepMissingFor = retention
)

// remote tracks the agents of another host.
type remote struct {
	// tracker is nil while every state has settled. It holds two more copies of each row, and all that
	// it knows is then in settled.
	tracker *reconcile.Tracker
	rows    []agent.Agent // as the host sent them
	// listed and settled are the Agents and Settled of the last update.
	listed, settled []agent.Agent
	missing         []agent.Agent // Since is when each went missing
	pending         time.Time     // when a state will settle
	recheck         time.Time     // when a missing agent reaches one of its two limits
}

func (r *remote) take(l listing, now time.Time) {
	rows, listed := l.agents(), map[string]bool{}
	for i := range rows {
		for _, id := range rows[i].NativeIDs {
			listed[id] = true
		}
	}
	accountedFor := func(a agent.Agent) bool {
		return slices.ContainsFunc(a.NativeIDs, func(id string) bool { return listed[id] }) || l.hasEnded(a.ID)
	}
	r.missing = slices.DeleteFunc(r.missing, accountedFor)
	for _, a := range r.rows {
		if !accountedFor(a) {
			r.missing = append(r.missing, unknown(a, agent.Stamp(now)))
		}
	}
	// A host that sends new ids in every entry must not fill the reader's memory.
	r.missing = r.missing[max(len(r.missing)-4*maxAgents, 0):]
	r.rows = rows
}

func (r *remote) update(name string, now time.Time) reconcile.Update {
	r.missing = slices.DeleteFunc(r.missing, func(a agent.Agent) bool { return now.Sub(a.Since) >= keepMissingFor })
	unlisted := map[agent.ID]bool{}
	r.recheck = time.Time{}
	for _, a := range r.missing {
		limit := listMissingFor
		if now.Sub(a.Since) >= limit {
			unlisted[a.ID], limit = true, keepMissingFor
		}
		r.recheck = earlier(r.recheck, a.Since.Add(limit))
	}
	if r.tracker == nil {
		r.tracker = reconcile.ResumeTracker(r.settled)
	}
	update := r.tracker.Update(reconcile.Snapshot{Host: name, Agents: slices.Concat(r.rows, r.missing)}, now)
	update.Agents = slices.DeleteFunc(update.Agents, func(a agent.Agent) bool { return unlisted[a.ID] })
	r.listed, r.settled, r.pending = update.Agents, update.Settled, update.Pending
	if r.pending.IsZero() {
		r.tracker = nil
		if len(r.missing) == 0 { // the three lists are then equal, and one is kept
			r.rows, r.listed = r.settled, r.settled
		}
	}
	return update
}
