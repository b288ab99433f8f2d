package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// unreadableGrace is how long after a start one unreadable file may explain why a known agent is missing.
const unreadableGrace = time.Minute

// Known holds the last transition of each agent that has not ended. It joins the transitions of several
// loops, such as a daemon before and after a restart, without repeats or missing ends.
type Known map[agent.ID]agent.Transition

// Note stores a transition. It returns it with From set to the known state, and whether anything changed.
func (k Known) Note(t agent.Transition) (_ agent.Transition, changed bool) {
	last, known := k[t.ID]
	if previous, renamed := k[t.PreviousID]; renamed {
		delete(k, t.PreviousID)
		k[t.ID], t.From = t, cmp.Or(last.To, previous.To)
		return t, true
	}
	t.PreviousID = "" // the change of id is already known, or the old id never was
	if t.To == agent.Gone {
		delete(k, t.ID)
		changed = known
	} else {
		k[t.ID] = t
		changed = !known || last.Status() != t.Status()
	}
	t.From = last.To
	return t, changed
}

// Assume stores the states in a snapshot without reporting them as changes.
func (k Known) Assume(snapshot reconcile.Snapshot) {
	for _, a := range snapshot.Agents {
		k[a.ID] = asTransition(a, snapshot)
	}
}

// CatchUp returns the transitions that lead from what was known to an update: its own, and those
// that happened while no loop was running. began is when this loop started.
func (k Known) CatchUp(update reconcile.Update, began time.Time) []agent.Transition {
	var transitions []agent.Transition
	note := func(t agent.Transition) {
		if t, changed := k.Note(t); changed {
			transitions = append(transitions, t)
		}
	}
	for _, t := range update.Transitions {
		note(t)
	}
	for _, a := range update.Settled {
		note(asTransition(a, update.Snapshot))
	}
	for from := range update.Renamed {
		// An id that never settled is named by no transition.
		if _, known := k[from.ID]; known && !slices.ContainsFunc(update.Settled, func(a agent.Agent) bool { return a.ID == from.ID }) {
			delete(k, from.ID)
		}
	}
	unreadable := (len(update.Errors) > 0 || update.Rewriting) && update.ObservedAt.Sub(began) < unreadableGrace
	if len(k) == len(update.Settled) || update.SourceFailed() || unreadable {
		return transitions
	}
	missing := maps.Clone(k)
	for _, a := range slices.Concat(update.Settled, update.Agents) {
		delete(missing, a.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		t := missing[id]
		t.Time, t.To, t.WaitingFor = update.ObservedAt, agent.Gone, ""
		if i := slices.IndexFunc(update.HowEnded, func(a agent.Agent) bool { return a.ID == id }); i >= 0 {
			t.LastTurn, t.Died, t.ExitCode = update.HowEnded[i].LastTurn, update.HowEnded[i].Died, update.HowEnded[i].ExitCode
		}
		note(t)
	}
	return transitions
}

// asTransition returns an agent's current state as a transition.
func asTransition(a agent.Agent, snapshot reconcile.Snapshot) agent.Transition {
	return agent.Transition{
		Version: version, Time: snapshot.ObservedAt, Host: cmp.Or(a.Host, snapshot.Host), ID: a.ID, Tool: a.Tool, Name: a.Name,
		To: a.State, LastTurn: a.LastTurn, WaitingFor: a.WaitingFor, Parent: a.Parent, Worktree: a.Worktree,
	}
}
