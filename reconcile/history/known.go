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

// Known is the last word on each agent that has not ended. It joins the accounts of several loops,
// such as a daemon before and after a restart, into one with no repeat and no loose end.
type Known map[agent.ID]agent.Transition

// Note takes a transition, and returns it as it follows from what was known, if it is news.
func (k Known) Note(t agent.Transition) (_ agent.Transition, news bool) {
	last, known := k[t.ID]
	if previous, renamed := k[t.PreviousID]; renamed {
		delete(k, t.PreviousID)
		k[t.ID], t.From = t, cmp.Or(last.To, previous.To)
		return t, true
	}
	t.PreviousID = "" // the change of id is already known, or the old id never was
	if t.To == agent.Gone {
		delete(k, t.ID)
		news = known
	} else {
		k[t.ID] = t
		news = !known || last.Status() != t.Status()
	}
	t.From = last.To
	return t, news
}

// Assume notes a snapshot's agents as they are, so that finding them so is no news.
func (k Known) Assume(snapshot reconcile.Snapshot) {
	for _, a := range snapshot.Agents {
		k[a.ID] = standing(a, snapshot)
	}
}

// CatchUp returns the transitions that lead from what was known to an update: its own, and those
// that happened while no loop was looking. began is when this loop started to.
func (k Known) CatchUp(update reconcile.Update, began time.Time) []agent.Transition {
	var transitions []agent.Transition
	note := func(t agent.Transition) {
		if t, news := k.Note(t); news {
			transitions = append(transitions, t)
		}
	}
	for _, t := range update.Transitions {
		note(t)
	}
	for _, a := range update.Settled {
		note(standing(a, update.Snapshot))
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
		t.Time, t.To, t.WaitingFor, t.LastTurn = update.ObservedAt, agent.Gone, "", ""
		note(t)
	}
	return transitions
}

// standing is an agent's state in the form of a transition.
func standing(a agent.Agent, snapshot reconcile.Snapshot) agent.Transition {
	return agent.Transition{
		Version: version, Time: snapshot.ObservedAt, Host: cmp.Or(a.Host, snapshot.Host), ID: a.ID, Tool: a.Tool,
		To: a.State, LastTurn: a.LastTurn, WaitingFor: a.WaitingFor, Parent: a.Parent, Worktree: a.Worktree,
	}
}
