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
	// Accounted holds the pids that [Pass.Discovery] could add nothing about.
	Accounted map[int]bool

	folders []string
}

// Watch notes that a change in a folder, which need not exist yet, is worth an early pass.
func (v *View) Watch(folder string) { v.folders = append(v.folders, folder) }

// report is an observer's answer. One that hangs gives none, so nobody else touches its folders.
type report struct {
	observations []agent.Observation
	folders      []string
}

// defaultDeadline is how long a pass waits for a source, and then for the folders that it named.
const defaultDeadline = 2 * time.Second

// Pass holds what a pass needs. Keep one for as long as the config stands: it knows which sources
// and folders are still stuck from an earlier run.
type Pass struct {
	Host      string
	Observers []Observer
	// Discovery, if set, is the source of last resort. It goes after the others, so that it need not
	// look into each process that they account for.
	Discovery Observer
	Allow     Allow
	Worktrees *worktree.Resolver
	Deadline  time.Duration
	// Converge is nil in a read-only pass.
	Converge func(context.Context) []Action

	processes atomic.Pointer[process.Table]
	sources   guard[int, report]
	folders   guard[string, folder]
	lookedUp  atomic.Pointer[map[string]outcome[folder]]
}

// Run makes one pass.
func (p *Pass) Run(ctx context.Context, now time.Time) Snapshot {
	began := time.Now()
	view := &View{Now: now, Processes: p.processes.Load().Next()}
	p.processes.Store(view.Processes)

	found := p.observe(ctx, view)
	candidates := p.validate(ctx, view, found.observations)
	agents := merge(view, candidates)
	actions := p.converge(ctx)

	return Snapshot{
		Version:    1,
		Host:       p.Host,
		ObservedAt: agent.Stamp(now),
		Agents:     agents,
		Dropped:    countDropped(candidates, agents),
		Errors:     found.failures,
		Actions:    actions,
		Verdicts:   verdicts(candidates),
		Folders:    found.folders,
		Took:       time.Since(began),
	}
}

// findings is what the sources of a pass add up to.
type findings struct {
	observations []*agent.Observation
	folders      []string
	failures     []SourceError
}

func (p *Pass) observe(ctx context.Context, view *View) findings {
	found := findings{failures: []SourceError{}}
	p.ask(ctx, view, &found, 0, p.Observers...)
	if p.Discovery != nil {
		last := *view
		last.Accounted = accounted(view.Processes, found.observations)
		p.ask(ctx, &last, &found, len(p.Observers), p.Discovery)
	}
	slices.Sort(found.folders)
	found.folders = slices.Compact(found.folders)
	slices.SortFunc(found.failures, SourceError.compare)
	return found
}

// ask runs observers side by side. The guard knows them by their numbers, which start at first.
func (p *Pass) ask(ctx context.Context, view *View, found *findings, first int, observers ...Observer) {
	numbers := make([]int, len(observers))
	for i := range numbers {
		numbers[i] = first + i
	}
	results := p.sources.each(ctx, p.Deadline, numbers, func(ctx context.Context, number int) (report, error) {
		own := *view
		observations, err := observers[number-first].Observe(ctx, &own)
		return report{observations, own.folders}, err
	})
	for i, observer := range observers {
		result := results[first+i]
		for j := range result.value.observations {
			found.observations = append(found.observations, &result.value.observations[j])
		}
		found.folders = append(found.folders, result.value.folders...)
		if result.err != nil {
			found.failures = append(found.failures, SourceError{Source: observer.Name(), Error: result.err.Error()})
		}
	}
}

// accounted returns the live processes that have a session file of their own.
func accounted(table *process.Table, observations []*agent.Observation) map[int]bool {
	pids := map[int]bool{}
	for _, o := range observations {
		if o.Source == agent.ClaudeSession && !o.Hosted && o.Dir != "" {
			if _, gone := table.Verify(o.Process); gone == nil {
				pids[o.Process.PID] = true
			}
		}
	}
	return pids
}

func (p *Pass) converge(ctx context.Context) []Action {
	if p.Converge == nil {
		return nil
	}
	return p.Converge(ctx)
}
