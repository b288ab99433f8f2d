package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// doubt is how long a failing source may explain why an agent known from before is not in sight.
const doubt = time.Minute

// Known is the last word on each agent that has not ended. It joins the accounts of several loops,
// such as a daemon before and after a restart, into one with no repeat and no loose end.
type Known map[agent.ID]agent.Transition

// Note takes a transition, and returns it as it follows from what was known, if it is news.
func (k Known) Note(t agent.Transition) (_ agent.Transition, news bool) {
	last, known := k[t.ID]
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
	if len(k) == len(update.Settled) || len(update.Errors) > 0 && update.ObservedAt.Sub(began) < doubt {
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
