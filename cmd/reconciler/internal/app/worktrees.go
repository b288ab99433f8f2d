package app

import (
	"context"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/follow/history"
)

// AddHistory tells the query when the journal last saw an agent in each checkout, and returns the
// checkouts that had one lately.
func AddHistory(cfg *config.Config, q *checkouts.Query, now time.Time) (recent []string) {
	period := history.Period{Start: now.Add(-max(checkouts.Lately, now.Sub(q.UsedBefore))), End: now}
	journal := history.Open(cfg.Env.StateDir())
	report, err := journal.Report(period, heartbeat.Last(cfg.Env).Recorded())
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

// Worktrees lists the worktrees of the repositories where agents are or lately were.
func (b *Backend) Worktrees(ctx context.Context, reader *checkouts.Reader) checkouts.Report {
	now := time.Now()
	q := checkouts.Query{Occupancy: b.ObserveOccupancy(ctx), UsedBefore: now.Add(-24 * time.Hour)}
	q.Dirs = append(AddHistory(b.Config, &q, now), q.Occupancy.Folders...)
	return reader.List(ctx, q)
}

// ObserveOccupancy makes a pass, and another without [allow] if that could have hidden an agent.
func (b *Backend) ObserveOccupancy(ctx context.Context) checkouts.Occupancy {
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
