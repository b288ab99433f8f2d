package reconcile

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// Settle is how long a state must hold to count. Agents say "idle" for a few hundred milliseconds
// between queued turns and around subagents, and the hook that tells how a turn ended can be late.
const Settle = 500 * time.Millisecond

// Update is a pass as seen with a memory of the passes before it.
type Update struct {
	// Snapshot is the state as it is, with Since timed here for agents whose source gives none.
	Snapshot
	// First marks the first update. What it shows was found so, and is no news.
	First bool
	// Settled is each agent in its last settled state. It includes agents whose source is failing.
	Settled []agent.Agent
	// Transitions are the changes to Settled in this update.
	Transitions []agent.Transition
	// Pending is when a state that has not settled yet will have, if it holds; zero if there is none.
	Pending time.Time
}

// Tracker turns snapshots into settled transitions. Its zero value is ready for the first.
type Tracker struct {
	agents map[agent.Key]*tracked
}

type tracked struct {
	now      agent.Agent // as last seen; State is Gone once it is missed
	since    time.Time   // when that state began
	noticed  time.Time   // when we first saw it, by a clock that does not step
	settled  agent.Agent // State is "" until it first settles
	exitCode *int
}

// Update takes the snapshot of a pass that began at now.
func (t *Tracker) Update(snapshot Snapshot, now time.Time) Update {
	update := Update{Snapshot: snapshot, First: t.agents == nil}
	if update.First {
		t.agents = map[agent.Key]*tracked{}
	}
	update.Agents = slices.Clone(snapshot.Agents)
	update.Settled = slices.Grow(update.Settled, len(update.Agents))
	present := make(map[agent.Key]bool, len(update.Agents))
	for i := range update.Agents {
		a := &update.Agents[i]
		present[a.Key()] = true
		t.see(a, snapshot, now, update.First)
	}
	for key, entry := range t.agents {
		if !present[key] {
			entry.miss(snapshot, now)
		}
		entry.settle(&update, now)
		switch {
		case entry.now.State == agent.Gone && (entry.settled.State == "" || entry.settled.State == agent.Gone):
			delete(t.agents, key)
		case entry.settled.State != "":
			update.Settled = append(update.Settled, entry.settled)
		}
	}
	slices.SortFunc(update.Agents, agent.ByUrgency)
	slices.SortFunc(update.Settled, agent.ByUrgency)
	slices.SortFunc(update.Transitions, agent.ByTime)
	return update
}

func (t *Tracker) see(a *agent.Agent, snapshot Snapshot, now time.Time, first bool) {
	entry := t.agents[a.Key()]
	if entry == nil {
		entry = &tracked{}
		t.agents[a.Key()] = entry
	} else if snapshot.LostSight(entry.now) && a.Source != entry.now.Source {
		return // a lesser source stands in for one that failed: that is no change in the agent
	}
	if entry.now.Status != a.Status {
		entry.noticed, entry.since = now, agent.Stamp(now)
		// What a first pass finds has held for as long as its source says.
		if first && !a.Since.IsZero() && a.Since.Before(now) {
			entry.noticed = now.Add(-min(now.Sub(a.Since), Settle))
		}
	}
	a.Since = cmp.Or(a.Since, entry.since)
	entry.now, entry.exitCode = *a, nil
}

// miss notes an agent's absence, unless a source that knew it has failed and so cannot tell.
func (e *tracked) miss(snapshot Snapshot, now time.Time) {
	if snapshot.LostSight(e.now) {
		return
	}
	if e.now.State != agent.Gone {
		e.now.Status = agent.Status{State: agent.Gone}
		e.noticed, e.since = now, agent.Stamp(now)
	}
	for _, v := range snapshot.Verdicts {
		if v.ExitCode != nil && slices.ContainsFunc(e.now.Seen, func(o *agent.Observation) bool { return o.NativeID == v.NativeID }) {
			e.exitCode = v.ExitCode
		}
	}
}

func (e *tracked) settle(update *Update, now time.Time) {
	if e.now.Status == e.settled.Status {
		e.settled = e.now
		return
	}
	if e.now.State == agent.Gone && e.settled.State == "" {
		return
	}
	if due := e.noticed.Add(Settle); now.Before(due) {
		if update.Pending.IsZero() || due.Before(update.Pending) {
			update.Pending = due
		}
		return
	}
	a := e.now
	update.Transitions = append(update.Transitions, agent.Transition{
		Version: 1, Time: e.since, Host: cmp.Or(a.Host, update.Host), ID: a.ID, Tool: a.Tool,
		From: e.settled.State, To: a.State, LastTurn: a.LastTurn, WaitingFor: a.WaitingFor,
		ExitCode: e.exitCode, Parent: a.Parent, Worktree: a.Worktree,
	})
	e.settled = a
}
