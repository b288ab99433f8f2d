package app

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/follow/fleet"
	"reconciler/reconcile/wake"
)

// Query says which agents are wanted, and what about them. A caller pays only for what it asks for.
type Query struct {
	Filter reconcile.Filter
	// Fleet adds the agents of the other hosts.
	Fleet bool
	// Resources reads every process, for the agents' memory and ports.
	Resources bool
	// Terminals asks tmux where each agent is.
	Terminals bool
	// Usage reads the agents' transcripts, for their usage, tasks and quotas.
	Usage bool
	// Activity reads the ends of the working agents' transcripts, for what they are doing.
	Activity bool
	// PullRequests adds what is stored of the running agents' pull requests, if [github] is on, and keeps that current.
	PullRequests bool
}

// How long a pass waits for transcripts. A loop shows the rest in a later pass, and alerts wait for it.
const (
	usageTimeoutOnce = 10 * time.Second
	usageTimeoutLoop = 50 * time.Millisecond
)

// extras are the enrichers that run only on request.
func (b *Backend) extras(q Query, usageTimeout time.Duration) (all []reconcile.Enricher) {
	if q.Resources {
		all = append(all, reconcile.EnricherFunc(b.addResources))
	}
	if q.Terminals || len(q.Filter.IDs) > 0 { // a word can be a tmux window
		all = append(all, reconcile.EnricherFunc(func(ctx context.Context, s *reconcile.Snapshot) { b.terminals.Label(ctx, s.Agents) }))
	}
	if q.PullRequests && b.Config.GitHub.Enabled {
		all = append(all, reconcile.EnricherFunc(b.addPullRequests))
	}
	if q.Usage {
		all = append(all, reconcile.EnricherFunc(func(ctx context.Context, s *reconcile.Snapshot) { b.meter().Fill(ctx, s, usageTimeout) }))
	}
	if q.Activity {
		all = append(all, reconcile.EnricherFunc(func(ctx context.Context, s *reconcile.Snapshot) { b.tracker().Fill(ctx, s.Agents, usageTimeout) }))
	}
	return all
}

// label is the enricher that gives the agents their labels. It follows the inbox, which has their names.
func (b *Backend) label(_ context.Context, s *reconcile.Snapshot) {
	b.markBase(s.Agents, s.Ended)
	reconcile.Label(s.Agents, s.Ended)
	s.Lost = b.labelStored(s.Lost)
}

// markBase notes the agents that are on the base branch that the config names.
func (b *Backend) markBase(lists ...[]agent.Agent) {
	base := b.Config.Worktrees.Base
	if base == "" {
		return
	}
	for _, agents := range lists {
		for i := range agents {
			agents[i].OnBase = agents[i].OnBase || agents[i].Worktree.Branch == base
		}
	}
}

type passFunc = func(context.Context, time.Time) reconcile.Snapshot

// enriched returns a pass that also runs the enrichers: those of every snapshot, and then the extras.
func (b *Backend) enriched(pass passFunc, extras []reconcile.Enricher) passFunc {
	enrichers := append([]reconcile.Enricher{sessions.Enricher{Store: b.sessions, Config: b.Config}, b.inbox, reconcile.EnricherFunc(b.label)}, extras...)
	return func(ctx context.Context, now time.Time) reconcile.Snapshot {
		snapshot := pass(ctx, now)
		for _, enricher := range enrichers {
			enricher.Enrich(ctx, &snapshot)
		}
		return snapshot
	}
}

// Snapshot reads everything afresh. It has every agent: [Backend.Select] applies the filter.
func (b *Backend) Snapshot(ctx context.Context, q Query) reconcile.Snapshot {
	pass := b.enriched(b.Pass.RunUncached, b.extras(q, usageTimeoutOnce))
	if !q.Fleet {
		return pass(ctx, time.Now())
	}
	snapshot := fleet.Pass(b.Config, pass)(ctx, time.Now())
	b.label(ctx, &snapshot)
	return snapshot
}

// LoopPass returns the pass that a loop repeats, for this machine. It reuses what has not changed.
func (b *Backend) LoopPass(q Query) func(context.Context, time.Time) reconcile.Snapshot {
	return b.enriched(b.Pass.Run, b.extras(q, usageTimeoutLoop))
}

// Updates yields an update for each pass until the context ends. The filter is the caller's to apply:
// an agent that stops matching it, as with --state, has not ended.
func (b *Backend) Updates(ctx context.Context, q Query) iter.Seq[reconcile.Update] {
	local := func(ctx context.Context) iter.Seq[reconcile.Update] {
		if b.Feed != nil {
			return b.Feed.updates(ctx, b.extras(q, usageTimeoutLoop))
		}
		return wake.Updates(ctx, &reconcile.Loop{Pass: b.LoopPass(q), Interval: time.Duration(b.Config.Interval)}, nil)
	}
	if !q.Fleet {
		return local(ctx)
	}
	return func(yield func(reconcile.Update) bool) {
		for update := range fleet.Updates(b.Config, local)(ctx) {
			update.Ended = slices.Clone(update.Ended) // the next update may share them
			b.label(ctx, &update.Snapshot)
			if !yield(update) {
				return
			}
		}
	}
}

// Selection is a snapshot with only the agents that a filter selects.
type Selection struct {
	reconcile.Snapshot
	// All is the same snapshot before the filter.
	All reconcile.Snapshot
	// Warnings name the filter's values that are probably mistyped.
	Warnings []string
}

// Select takes a snapshot and applies the filter. It fails for a word that is ambiguous or unknown.
func (b *Backend) Select(ctx context.Context, q Query) (Selection, error) {
	all := b.Snapshot(ctx, q)
	selected, err := q.Filter.Narrow(all)
	if err != nil {
		return Selection{}, ExplainSelection(err)
	}
	return Selection{selected, all, b.Typos(q.Filter, all)}, nil
}

// ErrNoMatch means that a filter which had to select an agent selected none.
var ErrNoMatch = errors.New("no agent matches")

// LongSnapshot is `who --long --json`.
type LongSnapshot struct {
	reconcile.Snapshot
	Worktrees  []*checkouts.Checkout   `json:"worktrees"`
	Collisions []checkouts.Collision   `json:"collisions"`
	GitErrors  []reconcile.SourceError `json:"git_errors,omitempty"`

	Activity checkouts.Activity `json:"-"`
}

// WithChanges adds what git says about the selected agents' checkouts. An agent also collides with
// those that the filter leaves out.
func (s Selection) WithChanges(ctx context.Context, reader *checkouts.Reader) LongSnapshot {
	reader.Timeout = 5 * time.Second
	activity := reader.Around(ctx, s.Agents, s.All.Agents)
	for i := range s.Agents {
		tree := &s.Agents[i].Worktree
		if c := activity.At(tree.Path); c != nil {
			tree.Uncommitted, tree.Ahead, tree.Behind = c.Status()
		}
	}
	return LongSnapshot{s.Snapshot, activity.Checkouts, activity.Collisions, activity.Errors, activity}
}
