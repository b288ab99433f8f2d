package await

import (
	"maps"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/fleet"
)

// waiter remembers every agent, since one that matches only later has a past too.
type waiter struct {
	Request
	entries          map[agent.Key]*entry
	last             reconcile.Snapshot
	reported         map[string]bool // failing sources
	matchedIDs       []string        // of Filter.IDs
	passedOverCaller bool
}

type entry struct {
	now      agent.Agent
	settled  agent.Agent // State is "" until it first settles
	exitCode *int
	// found is the status that was no news; empty for an agent that began during the wait.
	found agent.Status

	selected bool // for good: an agent that leaves the filter's state or folder is still waited for
	caller   bool
	worked   bool // it was seen in a turn
	moved    bool // it has settled in another status than the one it was found in
}

func (w *waiter) take(update reconcile.Update) {
	listed := byKey(update.Agents)
	w.followRenames(update.Snapshot, listed)
	w.see(update)
	w.selectFrom(update.Agents)

	for _, t := range update.Transitions {
		if e := w.entries[keyOf(t, update.Host, w.entries)]; e != nil && t.To == agent.Gone {
			e.exitCode, e.now.Since = t.ExitCode, t.Time
		}
	}
	settled := byKey(update.Settled)
	for key, e := range w.entries {
		_, isListed := listed[key]
		a, isSettled := settled[key]
		switch {
		case isSettled:
			e.settle(a)
		case isListed, update.LostSight(e.now):
		case !e.selected:
			delete(w.entries, key)
		default:
			e.now.Status = agent.Status{State: agent.Gone}
			e.settle(e.now)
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

// keyOf allows for a transition's always naming a host, which a local row does not.
func keyOf(t agent.Transition, localHost string, entries map[agent.Key]*entry) agent.Key {
	key := agent.Key{Host: t.Host, ID: t.ID}
	if entries[key] == nil && t.Host == localHost {
		key.Host = ""
	}
	return key
}

func byKey(agents []agent.Agent) map[agent.Key]agent.Agent {
	index := make(map[agent.Key]agent.Agent, len(agents))
	for _, a := range agents {
		index[a.Key()] = a
	}
	return index
}

// followRenames hands an entry on to the row that has taken over its observations, as when a tool
// that was only a process begins its first session.
func (w *waiter) followRenames(snapshot reconcile.Snapshot, listed map[agent.Key]agent.Agent) {
	agents := snapshot.Agents
	for key, old := range maps.Clone(w.entries) {
		if _, isListed := listed[key]; isListed || old.now.State == agent.Gone || snapshot.LostSight(old.now) {
			continue
		}
		i := slices.IndexFunc(agents, old.now.ContinuesAs)
		if i < 0 {
			continue
		}
		switch heir := w.entries[agents[i].Key()]; {
		case heir == nil:
			old.settled = agent.Agent{}
			w.entries[agents[i].Key()] = old
		case old.now.Seen[0].ProcessOnly:
			heir.selected = heir.selected || old.selected
		default:
			continue // its session has ended, and another has its terminal
		}
		delete(w.entries, key)
	}
}

func (w *waiter) see(update reconcile.Update) {
	var callers map[agent.Key]bool
	for _, a := range update.Agents {
		e := w.entries[a.Key()]
		if e == nil {
			if callers == nil {
				callers = w.Caller.Among(update.Agents)
			}
			e = &entry{caller: callers[a.Key()]}
			// What a source tells as it recovers may be as old as anything that the first pass found.
			if update.First || w.last.LostSight(a) {
				e.found = a.Status
			}
			w.entries[a.Key()] = e
		} else if update.LostSight(e.now) && a.Source != e.now.Source {
			continue // a lesser source is standing in
		}
		e.now, e.exitCode = a, nil
	}
}

func (w *waiter) selectFrom(agents []agent.Agent) {
	named := len(w.Filter.IDs)+len(w.Filter.NativeIDs) > 0
	for _, a := range w.Filter.Select(w.Within.Select(agents)) {
		e := w.entries[a.Key()]
		// A prefix stays with the agent that it first selected.
		i := slices.IndexFunc(w.Filter.IDs, func(id string) bool { return reconcile.HasID(a, id) && !w.hasMatched(id) })
		if a.PartOfTurn() && !named || len(w.Filter.IDs) > 0 && i < 0 {
			continue
		}
		for _, id := range w.Filter.IDs {
			if reconcile.HasID(a, id) && !w.hasMatched(id) {
				w.matchedIDs = append(w.matchedIDs, id)
			}
		}
		e.selected = !e.caller
		w.passedOverCaller = w.passedOverCaller || e.caller
	}
}

func (w *waiter) hasMatched(id string) bool { return slices.Contains(w.matchedIDs, id) }

func (w *waiter) selected() []*entry {
	selected := where(slices.Collect(maps.Values(w.entries)), func(e *entry) bool { return e.selected })
	slices.SortFunc(selected, func(a, b *entry) int { return agent.ByUrgency(a.now, b.now) })
	return selected
}

func (e *entry) settle(a agent.Agent) {
	e.settled = a
	e.worked = e.worked || a.State == agent.Working || a.NeedsPerson()
	switch {
	case a.WaitingFor == agent.Dialog:
	case a.State == agent.Unknown && a.Source == fleet.Source: // its host is out of sight, which is no move of its own
	case e.found.WaitingFor == agent.Dialog && a.State == agent.Idle:
		e.found = a.Status // the user has closed it
	case a.Status == agent.Status{State: e.found.State}:
		e.found = a.Status // a detail was lost, as by /clear
	case a.Status != e.found:
		e.moved = true
	}
}
