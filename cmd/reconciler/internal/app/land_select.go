package app

import (
	"cmp"
	"context"
	"errors"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// SelectToLand returns the agent that a filter's one word means. Some agents leave no record when they
// end, so a word that none answers to can be the branch of a worktree of the current repository. The
// agent then has no id.
func (b *Backend) SelectToLand(ctx context.Context, all reconcile.Snapshot, filter reconcile.Filter) (agent.Agent, error) {
	agents, err := b.SelectWithStored(all, filter)
	if len(agents) > 0 {
		return agents[0], err
	}
	if _, unknown := errors.AsType[unknownError](err); !unknown {
		return agent.Agent{}, cmp.Or(err, ErrNoMatch)
	}
	repo, repoErr := b.Pass.Worktrees.Repository(".")
	if repoErr != nil {
		return agent.Agent{}, err
	}
	linked, _ := repo.Linked() // the word is unknown then
	for _, w := range linked {
		if w.Branch != filter.IDs[0] {
			continue
		}
		path := fileio.RealPath(w.Path)
		checkout, _ := b.Pass.Worktrees.Find(ctx, path) // the plan reports it
		if reconcile.Allow(b.Config.Allow).Admits(path, checkout.Repo) {
			place := agent.Worktree{Path: path, Branch: w.Branch}
			return agent.Agent{Label: w.Branch, Status: agent.Status{State: agent.Gone}, Worktree: place}, nil
		}
	}
	return agent.Agent{}, err
}
