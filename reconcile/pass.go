package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/worktree"
)

// defaultTimeout is how long a pass waits for the observers, and then for the folders that they named.
const defaultTimeout = 2 * time.Second

// Pass holds what a pass needs, and what it keeps from the pass before. Keep one for as long as the
// config is unchanged.
type Pass struct {
	Host      string
	Observers []Observer
	Allow     Allow
	Worktrees *worktree.Resolver
	Deadline  time.Duration // if not the default
	// Converge is nil in a read-only pass.
	Converge func(context.Context) []Action

	mu            sync.Mutex
	last          memory
	observerCalls fileio.Guard[int, report]
	folderCalls   fileio.Guard[string, folder]
}

// memory is what a pass leaves for the next one, which uses it where it cannot read the truth.
type memory struct {
	at         time.Time
	processes  *process.Table
	candidates []*candidate
	folders    map[string]*folder
	// foldersExpired means that folders may be used only where reading fails.
	foldersExpired bool
}

// Inherit takes over what another pass has seen, so that a change of config loses no agent whose
// source is failing.
func (p *Pass) Inherit(old *Pass) {
	old.mu.Lock()
	defer old.mu.Unlock()
	p.last = old.last
}

// Run makes one pass. Concurrent calls take turns.
func (p *Pass) Run(ctx context.Context, now time.Time) Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	began := time.Now()
	view := &View{Now: now, Processes: p.last.processes.Next()}

	candidates, failures := p.observe(ctx, view)
	failures = append(failures, p.validate(ctx, view, candidates)...)
	agents := merge(view, candidates)
	exited := p.exits(candidates, agents)
	actions := p.converge(ctx)

	p.last.at, p.last.processes, p.last.candidates = now, view.Processes, candidates
	slices.SortFunc(failures, SourceError.compare)
	slices.Sort(view.folders)
	snapshot := Snapshot{
		Version:    1,
		Host:       p.Host,
		ObservedAt: agent.Stamp(now),
		Agents:     agents,
		HowEnded:   exited,
		Errors:     slices.Compact(failures),
		Rewriting:  view.rewriting,
		Actions:    actions,
		Verdicts:   verdicts(candidates),
		Folders:    slices.Compact(view.folders),
	}
	snapshot.Dropped, snapshot.DroppedFailures = countDropped(candidates, agents)
	snapshot.Took = time.Since(began)
	return snapshot
}

// RunUncached is Run for a single request rather than a loop: it reads every process and folder again.
func (p *Pass) RunUncached(ctx context.Context, now time.Time) Snapshot {
	p.mu.Lock()
	p.last.processes, p.last.foldersExpired = nil, true
	p.mu.Unlock()
	return p.Run(ctx, now)
}

func (p *Pass) converge(ctx context.Context) []Action {
	if p.Converge == nil {
		return nil
	}
	return p.Converge(ctx)
}
