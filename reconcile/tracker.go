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

// Update is a snapshot, with what has changed since the snapshots before it.
type Update struct {
	// Snapshot is the current state. The tracker fills in Since where a source gives none.
	Snapshot
	// First marks the first update. The states in it were already there, and are not changes.
	First bool
	// Settled is each agent in its last settled state.
	Settled []agent.Agent
	// Transitions are the changes to Settled in this update.
	Transitions []agent.Transition
	// Renamed maps the key of each agent that has a new id in this snapshot to its new key.
	Renamed map[agent.Key]agent.Key
	// LastRows holds the last row of each agent whose end has settled in this update. One that never
	// settled in any other state has no transition.
	LastRows map[agent.Key]agent.Agent
	// Pending is when the next state will settle if it holds, or zero if none is waiting to.
	Pending time.Time
	// Failures is how many passes in a row have failed entirely, ending with this one.
	Failures int
	// RemoteOnly marks an update of a fleet for which no pass was made on this machine.
	RemoteOnly bool
}

// Tracker turns snapshots into settled transitions. An agent that is missing from a snapshot has
// ended, unless it continues under another id. The zero value is ready for use.
type Tracker struct {
	agents map[agent.Key]*tracked
}

type tracked struct {
	current agent.Agent // as last listed; State is Gone once it is missing
	settled agent.Agent // State is "" until it first settles
	since   time.Time   // when the current state began
	noticed time.Time   // when we first saw that state, by the monotonic clock
}

// ResumeTracker continues from the Settled of an update in which nothing was Pending.
func ResumeTracker(settled []agent.Agent) *Tracker {
	t := &Tracker{agents: make(map[agent.Key]*tracked, len(settled))}
	for _, a := range settled {
		t.agents[a.Key()] = &tracked{current: a, settled: a, since: a.Since}
	}
	return t
}

// Update takes the snapshot of a pass that began at now.
func (t *Tracker) Update(snapshot Snapshot, now time.Time) Update {
	update := Update{Snapshot: snapshot, First: t.agents == nil, Renamed: map[agent.Key]agent.Key{}, LastRows: map[agent.Key]agent.Agent{}}
	if update.First {
		t.agents = map[agent.Key]*tracked{}
	}
	update.Agents = slices.Clone(snapshot.Agents)
	update.Settled = slices.Grow(update.Settled, len(update.Agents))
	listed := make(map[agent.Key]bool, len(update.Agents))
	for i := range update.Agents {
		listed[update.Agents[i].Key()] = true
	}
	t.followRenames(&update, listed, now)
	for i := range update.Agents {
		t.see(&update.Agents[i], now, update.First)
	}
	for key, entry := range t.agents {
		if !listed[key] {
			entry.markGone(snapshot.HowEnded, now)
		}
		entry.settle(&update, now)
		if entry.settled.State == agent.Gone {
			delete(t.agents, key)
		} else if entry.settled.State != "" {
			update.Settled = append(update.Settled, entry.settled)
		}
	}
	agent.SortByUrgency(update.Agents)
	agent.SortByUrgency(update.Settled)
	slices.SortFunc(update.Transitions, agent.ByTime)
	return update
}

func (t *Tracker) see(a *agent.Agent, now time.Time, first bool) {
	entry := t.agents[a.Key()]
	if entry == nil {
		entry = &tracked{}
		t.agents[a.Key()] = entry
	}
	if entry.current.Status != a.Status || entry.current.ID != a.ID {
		entry.noticed, entry.since = now, agent.Stamp(now)
		// A state in the first snapshot has held for as long as its source says.
		if first && !a.Since.IsZero() && a.Since.Before(now) {
			entry.noticed = now.Add(-min(now.Sub(a.Since), Settle))
		}
	}
	a.Since = cmp.Or(a.Since, entry.since)
	entry.current = *a
}

// markGone notes an agent's end, and how it ended. A source can tell that a moment later.
func (e *tracked) markGone(exited []agent.Agent, now time.Time) {
	a := &e.current
	if a.State != agent.Gone {
		e.noticed, e.since = now, agent.Stamp(now)
		// As an agent exits, its session can go a moment before its process.
		if a.ProcessOnly && e.settled.State != "" {
			a.Status, a.Name, a.NativeIDs = e.settled.Status, cmp.Or(a.Name, e.settled.Name), slices.Concat(a.NativeIDs, e.settled.NativeIDs)
		}
		a.Name, a.Label = cmp.Or(a.Name, e.settled.Name), cmp.Or(e.settled.Label, a.Label)
		if a.State == agent.Done {
			a.LastTurn = cmp.Or(a.LastTurn, agent.Completed)
		}
		a.Status, a.Since, a.Stale, a.Unseen = agent.Status{State: agent.Gone, LastTurn: a.LastTurn}, e.since, false, false
	}
	for i := range exited {
		if end := &exited[i]; a.ContinuesAs(*end) {
			a.ExitCode, a.Unseen, a.Died = cmp.Or(end.ExitCode, a.ExitCode), end.Unseen, end.Died
			if end.Died || end.LastTurn != "" {
				a.LastTurn = end.LastTurn
			}
			return
		}
	}
}

func (e *tracked) settle(update *Update, now time.Time) {
	if e.current.Status == e.settled.Status && e.current.ID == e.settled.ID {
		e.settled = e.current
		return
	}
	if due := e.noticed.Add(Settle); now.Before(due) {
		if update.Pending.IsZero() || due.Before(update.Pending) {
			update.Pending = due
		}
		return
	}
	a := e.current
	if a.State == agent.Gone {
		a.ID = cmp.Or(e.settled.ID, a.ID) // a newer id never settled, so no transition has named it
		update.LastRows[e.current.Key()] = a
	}
	if a.State != agent.Gone || e.settled.State != "" {
		update.addTransition(e.settled, a, e.since)
	}
	e.settled = a
}

func (u *Update) addTransition(from, to agent.Agent, at time.Time) {
	t := agent.Transition{
		Version: 1, Time: at, Host: cmp.Or(to.Host, u.Host), ID: to.ID, Tool: to.Tool, Name: to.Name, Label: to.Label,
		From: from.State, To: to.State, LastTurn: to.LastTurn, WaitingFor: to.WaitingFor,
		ExitCode: to.ExitCode, Died: to.Died, Parent: to.Parent, Worktree: to.Worktree,
	}
	if from.ID != to.ID {
		t.PreviousID = from.ID
	}
	u.Transitions = append(u.Transitions, t)
}
