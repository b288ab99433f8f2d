package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/follow/history"
	"reconciler/reconcile/system/fileio"
)

// WorktreeScope says which worktrees a report covers.
type WorktreeScope struct {
	// Dirs must each be in a repository. With Exact they are all that is covered. Otherwise Here is
	// covered too, and so are the repositories where agents are or lately were.
	Dirs  []string
	Exact bool
	Here  string
	// Filter counts only for repositories, branches and worktrees.
	Filter reconcile.Filter
	// UsedBefore is as in [checkouts.Query]. Zero means a day ago.
	UsedBefore time.Time
}

// WorktreeQuery finds the folders of a scope, and where agents are and were.
func (b *Backend) WorktreeQuery(ctx context.Context, scope WorktreeScope) (checkouts.Query, error) {
	for _, dir := range scope.Dirs {
		if _, err := b.Pass.Worktrees.Find(ctx, dir); errors.Is(err, fileio.ErrHung) {
			return checkouts.Query{}, fmt.Errorf("%s: %w", dir, err)
		}
		if _, err := b.Pass.Worktrees.Repository(dir); err != nil {
			return checkouts.Query{}, InvalidError{err}
		}
	}
	now := time.Now()
	q := checkouts.Query{
		Dirs: scope.Dirs, Exact: scope.Exact, UsedBefore: cmp.Or(scope.UsedBefore, now.Add(-24*time.Hour)), Occupancy: b.occupancy(ctx),
		Filter: reconcile.Filter{Repos: scope.Filter.Repos, Branches: scope.Filter.Branches, Worktrees: scope.Filter.Worktrees},
	}
	recent := b.addHistory(&q, now)
	if !scope.Exact {
		q.Dirs = slices.Concat(q.Dirs, []string{scope.Here}, q.Filter.Worktrees, recent, q.Occupancy.Folders)
	}
	return q, nil
}

// RemoveWorktree checks one worktree of a plan again, and removes it. kept says why it did not.
func (b *Backend) RemoveWorktree(ctx context.Context, planned *checkouts.Assessment, q checkouts.Query) (kept string, err error) {
	// A new backend knows nothing of earlier passes, so it cannot take an old answer for a current one.
	observe := func() checkouts.Occupancy { return New(b.Config, b.Version).occupancy(ctx) }
	_ = usage.RememberRepo(ctx, b.Config.Env, planned.Path) // without the note, its spend is listed under its folder
	return b.CheckoutReader().Remove(ctx, planned, q.UsedBefore, observe)
}

// addHistory tells the query when the journal last saw an agent in each checkout, and returns the
// checkouts that had one lately.
func (b *Backend) addHistory(q *checkouts.Query, now time.Time) (recent []string) {
	period := history.Period{Start: now.Add(-max(checkouts.Lately, now.Sub(q.UsedBefore))), End: now}
	report, err := history.Open(b.Config.Env.StateDir()).Report(period, heartbeat.Last(b.Config.Env).Recorded())
	if err != nil {
		q.Occupancy.Errors = append(q.Occupancy.Errors, reconcile.SourceError{Source: "history", Error: err.Error()})
	}
	for _, line := range report.Agents {
		last := line.Spans[len(line.Spans)-1].End
		q.Occupancy.Saw(line.Worktree.Path, last)
		if now.Sub(last) < checkouts.Lately {
			recent = append(recent, line.Worktree.Path)
		}
	}
	return recent
}

// occupancy makes a pass, and another without [allow] if that could have hidden an agent.
func (b *Backend) occupancy(ctx context.Context) checkouts.Occupancy {
	cfg := b.Config
	visible := b.Snapshot(ctx, Query{})
	if len(cfg.Allow.Paths) == 0 && len(cfg.Allow.Repos) == 0 {
		return checkouts.NewOccupancy(visible, visible)
	}
	unrestricted := *cfg
	unrestricted.Allow = config.Allow{}
	occupancy := checkouts.NewOccupancy(visible, New(&unrestricted, b.Version).Snapshot(ctx, Query{}))
	// An agent that has ended was not checked against [allow], so its repository is not listed.
	occupancy.Folders = nil
	for _, a := range visible.Agents {
		occupancy.Folders = append(occupancy.Folders, a.Worktree.Path)
	}
	return occupancy
}
