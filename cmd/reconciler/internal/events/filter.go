package events

import (
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// TransitionFilter applies a filter to transitions. A transition has no pid, native id or folder
// outside git, so for those it remembers which agents matched while they were alive.
type TransitionFilter struct {
	filter, alive reconcile.Filter
	list          func() []agent.Agent
	matched       map[agent.ID]bool
	// chosen are the agents that a word has selected. Such a one keeps the word from its subagents.
	chosen map[agent.ID]agent.Agent
}

// NewTransitionFilter returns a filter that calls list for the current agents when it sees a new id.
func NewTransitionFilter(filter reconcile.Filter, list func() []agent.Agent) *TransitionFilter {
	alive := reconcile.Filter{PIDs: filter.PIDs, NativeIDs: filter.NativeIDs, Worktrees: filter.Worktrees}
	filter.PIDs, filter.NativeIDs, filter.Worktrees = nil, nil, nil
	chosen := map[agent.ID]agent.Agent{}
	if len(filter.IDs) > 0 { // a transition has no tmux window, and no folder outside git
		for _, a := range (reconcile.Filter{IDs: filter.IDs}).Select(list()) {
			filter.IDs = append(slices.Clip(filter.IDs), string(a.ID))
			chosen[a.ID] = a
		}
	}
	f := &TransitionFilter{filter: filter, alive: alive, list: list, matched: map[agent.ID]bool{}, chosen: chosen}
	f.refresh()
	return f
}

func (f *TransitionFilter) refresh() {
	if len(f.alive.PIDs)+len(f.alive.NativeIDs)+len(f.alive.Worktrees) == 0 {
		return
	}
	agents := f.list()
	for _, a := range agents {
		f.matched[a.ID] = false
	}
	for _, a := range f.alive.Select(agents) {
		f.matched[a.ID] = true
	}
}

// Match reports whether the filter selects a transition. Its states apply to the state that is entered.
func (f *TransitionFilter) Match(t agent.Transition, recent bool) bool {
	if t.PreviousID != "" {
		// Whatever selected the agent under its old id goes on selecting it.
		if slices.ContainsFunc(f.filter.IDs, func(id string) bool { return reconcile.AnswersTo(agent.Agent{ID: t.PreviousID}, id) }) {
			f.filter.IDs = append(slices.Clip(f.filter.IDs), string(t.ID))
		}
		if f.matched[t.PreviousID] {
			f.matched[t.ID] = true
		}
		delete(f.matched, t.PreviousID)
	}
	if _, seen := f.matched[t.ID]; !seen && recent && t.To != agent.Gone {
		f.refresh()
	}
	a := []agent.Agent{t.Agent()}
	here := reconcile.Filter{Worktrees: f.alive.Worktrees}
	matches := len(f.alive.Select(a)) > 0 || f.matched[t.ID] && (t.Worktree.Path == "" || len(here.Select(a)) > 0)
	if t.To == agent.Gone && recent {
		delete(f.matched, t.ID)
	}
	return f.isNamed(a[0]) && matches && len(f.filter.Select(a)) > 0
}

// isNamed reports whether the filter's words select an agent when its parent is there too.
func (f *TransitionFilter) isNamed(a agent.Agent) bool {
	if len(f.filter.IDs) == 0 {
		return true
	}
	family := []agent.Agent{a}
	if parent, known := f.chosen[a.Parent]; known {
		parent.State = a.State // one that runs would win over one that has ended
		family = append(family, parent)
	}
	selected := reconcile.Filter{IDs: f.filter.IDs}.Select(family)
	named := len(selected) > 0 && selected[0].ID == a.ID
	if named {
		f.chosen[a.ID] = a
	}
	return named
}
