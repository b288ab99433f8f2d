package events

import (
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Sieve applies a filter to transitions. These tell nothing of processes, a tool's own ids or a
// folder outside git, so for those it remembers what matched while the agent was alive.
type Sieve struct {
	filter, alive reconcile.Filter
	look          func() []agent.Agent
	matched       map[agent.ID]bool
}

// NewSieve returns a sieve that calls look for the agents there are, when it meets one that is new.
func NewSieve(filter reconcile.Filter, look func() []agent.Agent) *Sieve {
	alive := reconcile.Filter{PIDs: filter.PIDs, NativeIDs: filter.NativeIDs, Worktrees: filter.Worktrees}
	filter.PIDs, filter.NativeIDs, filter.Worktrees = nil, nil, nil
	s := &Sieve{filter: filter, alive: alive, look: look, matched: map[agent.ID]bool{}}
	s.learn()
	return s
}

func (s *Sieve) learn() {
	if len(s.alive.PIDs)+len(s.alive.NativeIDs)+len(s.alive.Worktrees) == 0 {
		return
	}
	agents := s.look()
	for _, a := range agents {
		s.matched[a.ID] = false
	}
	for _, a := range s.alive.Select(agents) {
		s.matched[a.ID] = true
	}
}

// Admits reports whether the filter selects a transition. A state in it is the one that is entered.
func (s *Sieve) Admits(t agent.Transition, recent bool) bool {
	if t.PreviousID != "" {
		// Whatever selected the agent under its old id goes on selecting it.
		if slices.ContainsFunc(s.filter.IDs, func(id string) bool { return reconcile.HasID(agent.Agent{ID: t.PreviousID}, id) }) {
			s.filter.IDs = append(slices.Clip(s.filter.IDs), string(t.ID))
		}
		if s.matched[t.PreviousID] {
			s.matched[t.ID] = true
		}
		delete(s.matched, t.PreviousID)
	}
	if _, met := s.matched[t.ID]; !met && recent && t.To != agent.Gone {
		s.learn()
	}
	a := []agent.Agent{{ID: t.ID, Tool: t.Tool, Status: t.Status(), Worktree: t.Worktree}}
	here := reconcile.Filter{Worktrees: s.alive.Worktrees}
	admitted := len(s.alive.Select(a)) > 0 || s.matched[t.ID] && (t.Worktree.Path == "" || len(here.Select(a)) > 0)
	if t.To == agent.Gone && recent {
		delete(s.matched, t.ID)
	}
	return admitted && len(s.filter.Select(a)) > 0
}
