package app

import (
	"context"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// LabelPast labels the agents of a report, such as history or usage. One that is listed now has the
// list's label, and the others get labels that differ from those.
func (b *Backend) LabelPast(ctx context.Context, past []agent.Agent) {
	listed := map[agent.ID]agent.Agent{}
	current := b.Snapshot(ctx, Query{}).Rows()
	for _, a := range current {
		listed[a.ID] = a
	}
	var ended []agent.Agent
	onBase := map[string]string{} // the base branch of each checkout that is on it now
	for _, a := range past {
		if _, isListed := listed[a.ID]; isListed {
			continue
		}
		path := a.Worktree.Path
		if _, known := onBase[path]; !known && path != "" {
			onBase[path] = ""
			if now, err := b.Pass.Worktrees.Find(ctx, path); err == nil && now.OnBase {
				onBase[path] = now.Branch
			}
		}
		a.State, a.OnBase = agent.Gone, a.Worktree.Branch == onBase[path]
		ended = append(ended, a)
	}
	b.markBase(ended)
	reconcile.Label(current, ended)
	for _, a := range ended {
		listed[a.ID] = a
	}
	for i := range past {
		known := listed[past[i].ID]
		past[i].Label, past[i].OnBase = known.Label, known.OnBase
		if known.State != agent.Gone { // so that whatever selects it in the list selects it here
			past[i].Name, past[i].Dir = known.Name, known.Dir
		}
	}
}
