package app

import (
	"context"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// LabelPast labels the agents of a report, such as history or usage. One that is listed now has the
// list's label, and the others get labels that differ from those. It returns the agents among which a
// word selects: the listed ones as they are now, and the report's as ended ones.
func (b *Backend) LabelPast(ctx context.Context, listed, past []agent.Agent) []agent.Agent {
	labels := map[agent.ID]string{}
	for _, a := range listed {
		labels[a.ID] = a.Label
	}
	var unlisted, earlier []agent.Agent
	onBase := map[string]string{} // the base branch of each checkout that is on it now
	for _, a := range past {
		path := a.Worktree.Path
		if _, known := onBase[path]; !known && path != "" {
			onBase[path] = ""
			if now, err := b.Pass.Worktrees.Find(ctx, path); err == nil && now.OnBase {
				onBase[path] = now.Branch
			}
		}
		a.State, a.OnBase, a.Label = agent.Gone, a.Worktree.Branch == onBase[path], labels[a.ID]
		if a.Label == "" {
			unlisted = append(unlisted, a)
		} else {
			earlier = append(earlier, a) // it may have left the branch that the report shows
		}
	}
	b.markBase(unlisted)
	reconcile.Label(slices.Clone(listed), unlisted)
	for _, a := range unlisted {
		labels[a.ID] = a.Label
	}
	for i := range past {
		past[i].Label = labels[past[i].ID]
	}
	return slices.Concat(listed, unlisted, earlier)
}

func idsOf(agents []agent.Agent) map[agent.ID]bool {
	ids := map[agent.ID]bool{}
	for _, a := range agents {
		ids[a.ID] = true
	}
	return ids
}
