package await

import (
	"maps"
	"slices"
	"sync"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// waiter remembers every agent, since one may begin to match only later.
type waiter struct {
	Request
	entries       map[agent.Key]*entry
	last          reconcile.Snapshot
	reported      map[string]bool // failing sources
	matchedIDs    []string        // of Filter.IDs
	skippedCaller bool
	met           map[nativeKey]bool // the agents of earlier updates; kept only for Exited
}

func newWaiter(request Request) *waiter {
	return &waiter{Request: request, entries: map[agent.Key]*entry{}, reported: map[string]bool{}, met: map[nativeKey]bool{}}
}

func (w *waiter) selected() []*entry {
	return where(slices.Collect(maps.Values(w.entries)), func(e *entry) bool { return e.selected })
}

func byUrgency(a, b *entry) int { return agent.CompareUrgency(a.current, b.current) }

type entry struct {
	current *agent.Agent
	settled standing // State is "" until it first settles
	// initial is the status that the agent had before the wait; empty for one that began during it.
	initial agent.Status

	selected bool // stays set: an agent that leaves the filter's state or folder is still waited for
	caller   bool
	worked   bool // it was seen in a turn
	left     bool // it has left [allow], so nothing more can be known of it
	changed  bool // it has settled in another status than the initial one
}

// take follows an update, of which the filters select some rows.
func (w *waiter) take(update reconcile.Update, selected []agent.Agent) {
	for from, to := range update.Renamed {
		w.rename(from, to)
	}
	w.see(update)
	w.selectFrom(selected)
	if w.Exited {
		w.selectExited(update)
	}
	w.settle(update.Settled)
	for key, a := range update.LastRows {
		if e := w.entries[key]; e != nil && e.selected {
			e.current = &a
			e.left = slices.ContainsFunc(update.Verdicts, func(v reconcile.Verdict) bool { return v.Disallowed && v.Agent == key.ID })
			e.settle(&a)
		} else {
			delete(w.entries, key)
		}
	}
	for _, failure := range update.Errors {
		if !w.reported[failure.Source] && w.Failing != nil {
			w.Failing(failure)
		}
		w.reported[failure.Source] = true
	}
	w.last = update.Snapshot
}

func (w *waiter) rename(from, to agent.Key) {
	switch old, next := w.entries[from], w.entries[to]; {
	case old == nil:
	case next == nil:
		old.settled = standing{}
		w.entries[to] = old
	default:
		next.selected = next.selected || old.selected
	}
	delete(w.entries, from)
}

func (w *waiter) see(update reconcile.Update) {
	callers := sync.OnceValue(func() map[agent.Key]bool { return w.Caller.Among(update.Agents) })
	for i := range update.Agents {
		a := &update.Agents[i]
		e := w.entries[a.Key()]
		if e == nil {
			e = &entry{caller: callers()[a.Key()]}
			// An agent that appears as its source recovers may have been there before the wait.
			if update.First || w.last.Failed(a.Observer) {
				e.initial = a.Status
			}
			w.entries[a.Key()] = e
		}
		if e.left { // it is back, and has not settled yet
			e.left, e.settled = false, standing{}
		}
		e.current = a
	}
}

func (w *waiter) selectFrom(selected []agent.Agent) {
	named := len(w.Filter.IDs)+len(w.Filter.NativeIDs) > 0
	for _, a := range selected {
		if a.PartOfTurn && !named || !w.claimIDs(a, selected) {
			continue
		}
		e := w.entries[a.Key()]
		e.selected = !e.caller
		w.skippedCaller = w.skippedCaller || e.caller
	}
}

func (w *waiter) settle(settled []agent.Agent) {
	for i := range settled {
		if key := settled[i].Key(); w.entries[key] != nil {
			w.entries[key].settle(&settled[i])
		}
	}
}

// claimIDs reports whether one of the filter's words selects an agent among some. Each word stays with
// the agent that it first selected.
func (w *waiter) claimIDs(a agent.Agent, among []agent.Agent) bool {
	before := len(w.matchedIDs)
	isIt := func(other agent.Agent) bool { return other.Key() == a.Key() }
	for _, id := range w.Filter.IDs {
		if !w.hasMatched(id) && slices.ContainsFunc(reconcile.Filter{IDs: []string{id}}.Select(among), isIt) {
			w.matchedIDs = append(w.matchedIDs, id)
		}
	}
	return len(w.Filter.IDs) == 0 || len(w.matchedIDs) > before
}

func (w *waiter) hasMatched(id string) bool { return slices.Contains(w.matchedIDs, id) }

func (e *entry) settle(a *agent.Agent) {
	e.settled = standingOf(a)
	e.worked = e.worked || a.State == agent.Working || a.NeedsPerson()
	switch {
	case a.WaitingFor == agent.Dialog:
	case a.State == agent.Unknown && a.Source == agent.Fleet.Name: // its host cannot be seen, which is no change in the agent
	case e.initial.WaitingFor == agent.Dialog && a.State == agent.Idle:
		e.initial = a.Status // the user has closed it
	case a.Status == agent.Status{State: e.initial.State}:
		e.initial = a.Status // a detail was lost, as by /clear
	case a.Status != e.initial:
		e.changed = true
	}
}
