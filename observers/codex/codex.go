package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

const tool = "codex"

var daemonSource = agent.Source{Name: "codex-daemon", Priority: agent.LivePriority}

// Observer reports Codex's threads, as the sources logs and codex-daemon.
type Observer struct {
	Roots func() ([]string, []error)
	// Socket allows asking the daemon. Version is ours, which the daemon is told.
	Socket  bool
	Version string
	// Deadline is how long the daemon has to answer, if not the usual half second.
	Deadline time.Duration

	rollouts tail.Cache[rollout]
	failures fileio.Cache[bool]
	seen     map[string]*sighting
}

// Name implements reconcile.Observer. It is the tool's, since there are two sources here.
func (*Observer) Name() string { return tool }

// Observe implements reconcile.Observer.
func (c *Observer) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	var observations []agent.Observation
	if c.seen == nil {
		c.seen = map[string]*sighting{}
	}
	roots, errs := c.Roots()
	processes, _ := codexProcesses(view.Processes) // the process scan reports a failure
	for _, dir := range slices.Concat(roots, scan.OtherRoots(view.Processes, processes, roots)) {
		view.Watch(filepath.Join(dir, locksFolder))
		found, err := c.observeRoot(ctx, view, dir)
		for i := range found {
			found[i].Path = dir
		}
		observations = append(observations, found...)
		if err != nil {
			errs = append(errs, &fs.PathError{Op: "observe", Path: dir, Err: err})
		}
	}
	return observations, errors.Join(errs...)
}

func (c *Observer) observeRoot(ctx context.Context, view *reconcile.View, dir string) ([]agent.Observation, error) {
	r, err := openRoot(dir)
	if err != nil {
		return nil, err
	}
	processes, err := codexProcesses(view.Processes)
	threads := r.threads(view.Processes, processes)
	for _, t := range threads {
		c.read(view, t)
	}
	c.ask(ctx, view.Processes, r, threads)
	sessions := groupThreads(threads)
	terminals := findTerminals(view.Processes, r, processes, sessions, view.Now)
	findStarters(view.Processes, sessions)
	observations := r.withoutThread(view, terminals)
	for _, s := range sessions {
		observations = append(observations, s.observations(view)...)
	}
	if err != nil { // a thread's process may only have been missed
		return observations, err
	}
	return append(observations, c.observeEnded(view, r, threads, processes)...), nil
}

// identityOf is the process by which a wrapper and the process scan know a thread's holder.
func identityOf(view *reconcile.View, t *thread) agent.Process {
	return process.Identity(scan.Launcher(view.Processes, t.holder).Info)
}

// codexProcesses returns the user's Codex processes, oldest first.
func codexProcesses(table *process.Table) ([]scan.Match, error) {
	matches, err := scan.Of(table, tool)
	matches = slices.DeleteFunc(matches, func(m scan.Match) bool { return !table.Mine(m.PID) })
	slices.SortFunc(matches, func(a, b scan.Match) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID)) })
	return matches, err
}

// clockSlack allows for a start time that is worked out from the time since boot.
const clockSlack = 2 * time.Second

func (c *Observer) read(view *reconcile.View, t *thread) {
	t.status.State = agent.Idle
	if t.path == "" {
		return
	}
	view.WatchFile(t.path)
	found, modified, err := c.rollouts.Read(t.path, readRollout)
	switch {
	case errors.Is(err, fs.ErrNotExist): // archived a moment ago
		return
	case err != nil:
		t.status.State, t.problem = agent.Unknown, err.Error()
		return
	}
	t.rollout = found
	if t.problem != "" {
		t.problem = t.path + ": " + t.problem
	}
	if t.status.State == agent.Unknown || t.active.IsZero() {
		t.active = modified
	}
	// A turn that was open when its process was killed stays open in the file that is resumed.
	if isOpen(t.status) && t.active.Before(t.opened.Add(-clockSlack)) {
		t.status, t.pending = agent.Status{State: agent.Idle, LastTurn: agent.Interrupted}, nil
	}
}

// ask connects only while one of the daemon's threads has a turn open, since connecting has side
// effects. If that fails, the state from the rollouts is used.
func (c *Observer) ask(ctx context.Context, table *process.Table, r root, threads []*thread) {
	open := slices.DeleteFunc(slices.Clone(threads), func(t *thread) bool {
		return !isOpen(t.status) || t.holder.Stopped || !isDaemon(table, t.holder)
	})
	if !c.Socket || len(open) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Deadline, daemonDeadline))
	defer cancel()
	if err := askDaemon(ctx, r.dir, c.Version, open); err != nil {
		for _, t := range open {
			if t.live.State == "" {
				t.problem = cmp.Or(t.problem, fmt.Sprintf("%s: %v; only the rollout was read", filepath.Join(r.dir, socketPath), err))
			}
		}
	}
}
