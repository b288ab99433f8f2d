package reconcile

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
	"reconciler/reconcile/worktree"
)

// Observer is one source of observations.
type Observer interface {
	// Name is how the source appears in a snapshot's errors.
	Name() string
	// Observe reports what the source sees now. It may return some observations and an error. A bad
	// record is no error, but an observation with a Fault. It is never called twice at once.
	Observe(ctx context.Context, view *View) ([]agent.Observation, error)
}

// View is what an observer gets from a pass. The time and the table are the same for all.
type View struct {
	Now       time.Time
	Processes *process.Table

	folders []string
}

// Watch notes that a change in a folder, which need not exist yet, is worth an early pass.
func (v *View) Watch(folder string) { v.folders = append(v.folders, folder) }

// report is an observer's answer. One that hangs gives none, so nobody else touches its folders.
type report struct {
	observations []agent.Observation
	folders      []string
}

// DefaultDeadline is how long a pass waits for a source, and then for the folders that it named.
const DefaultDeadline = 2 * time.Second

// Pass holds what a pass needs. Keep one for as long as the config stands: it knows which sources
// and folders are still stuck from an earlier run.
type Pass struct {
	Host      string
	Observers []Observer
	Allow     Allow
	Worktrees *worktree.Resolver
	Deadline  time.Duration
	// Converge is nil in a read-only pass.
	Converge func(context.Context) []Action

	processes atomic.Pointer[process.Table]
	sources   guard[int, report]
	folders   guard[string, folder]
}

// Run makes one pass.
func (p *Pass) Run(ctx context.Context, now time.Time) Snapshot {
	began := time.Now()
	view := &View{Now: now, Processes: p.processes.Load().Next()}
	p.processes.Store(view.Processes)

	observations, folders, failures := p.observe(ctx, view)
	candidates := p.validate(ctx, view, observations)
	agents := merge(view, candidates)
	actions := p.converge(ctx)

	return Snapshot{
		Version:    1,
		Host:       p.Host,
		ObservedAt: agent.Stamp(now),
		Agents:     agents,
		Dropped:    countDropped(candidates, agents),
		Errors:     failures,
		Actions:    actions,
		Verdicts:   verdicts(candidates),
		Folders:    folders,
		Took:       time.Since(began),
	}
}

func (p *Pass) observe(ctx context.Context, view *View) (observations []*agent.Observation, folders []string, failures []SourceError) {
	indexes := make([]int, len(p.Observers))
	for i := range indexes {
		indexes[i] = i
	}
	results := p.sources.each(ctx, p.Deadline, indexes, func(ctx context.Context, i int) (report, error) {
		own := *view
		found, err := p.Observers[i].Observe(ctx, &own)
		return report{found, own.folders}, err
	})
	failures = []SourceError{}
	for i, observer := range p.Observers {
		answer := results[i].value
		for j := range answer.observations {
			observations = append(observations, &answer.observations[j])
		}
		folders = append(folders, answer.folders...)
		if err := results[i].err; err != nil {
			failures = append(failures, SourceError{Source: observer.Name(), Error: err.Error()})
		}
	}
	slices.Sort(folders)
	slices.SortFunc(failures, SourceError.compare)
	return observations, slices.Compact(folders), failures
}

func (p *Pass) converge(ctx context.Context) []Action {
	if p.Converge == nil {
		return nil
	}
	return p.Converge(ctx)
}
