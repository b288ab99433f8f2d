package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/fileio"
	"reconciler/reconcile/process"
)

// Observer reports the observations of one source, or of several.
type Observer interface {
	// Name is how the observer appears in a snapshot's errors.
	Name() string
	// Observe reports what the observer sees now. It is never called twice at once.
	//
	// A bad file is not an error, but an observation with a Fault. Observations and an error may come
	// together. An *fs.PathError, alone or in errors.Join, means that only that path could not be
	// read; any other error, that any agent may be missing. The pass keeps the agents concerned.
	Observe(ctx context.Context, view *View) ([]agent.Observation, error)
}

// View is what an observer gets from a pass. The time and the table are the same for all.
type View struct {
	Now       time.Time
	Processes *process.Table

	folders   []string
	rewriting bool
}

// Watch asks for an early pass when a folder changes. The folder need not exist yet.
func (v *View) Watch(folder string) { v.folders = append(v.folders, folder) }

// report is an observer's answer.
type report struct {
	observations []agent.Observation
	folders      []string
}

// observe runs the observers concurrently, and adds the earlier observations that they failed to renew.
func (p *Pass) observe(ctx context.Context, view *View) ([]*candidate, []SourceError) {
	timeout := cmp.Or(p.Deadline, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	calls := make([]*fileio.Call[report], len(p.Observers))
	for i, observer := range p.Observers {
		calls[i] = p.observerCalls.Start(i, func() (report, error) {
			own := View{Now: view.Now, Processes: view.Processes} // one that times out may still write to it
			observations, err := observer.Observe(ctx, &own)
			for i := range observations {
				localise(view.Processes, &observations[i])
			}
			return report{observations, own.folders}, err
		})
	}
	reports, errs := make([]report, len(calls)), make([]error, len(calls))
	for i, call := range calls {
		reports[i], errs[i] = call.Wait(ctx, timeout)
	}

	var candidates []*candidate
	failures := []SourceError{}
	tableErr := view.Processes.Err()
	if tableErr != nil {
		failures = append(failures, SourceError{Source: agent.ProcessScan.Name, Error: tableErr.Error()})
	}
	for i, observer := range p.Observers {
		name, first := observer.Name(), len(candidates)
		view.folders = append(view.folders, reports[i].folders...)
		for j := range reports[i].observations {
			o := &reports[i].observations[j]
			o.Observer = name
			view.rewriting = view.rewriting || errors.Is(o.Fault, fileio.ErrPartial)
			candidates = append(candidates, newCandidate(view.Processes, o))
		}
		if errs[i] != nil {
			view.rewriting = view.rewriting || errors.Is(errs[i], fileio.ErrPartial)
			failures = append(failures, SourceError{Source: name, Error: errs[i].Error()})
		}
		kept, faults := p.last.keepUnreadable(name, candidates[first:], errors.Join(errs[i], tableErr))
		candidates, failures = append(candidates, kept...), append(failures, faults...)
	}
	return candidates, failures
}

// localise translates the pid and the folder of an agent in a sandbox. Observers report both as the
// agent itself knows them.
func localise(table *process.Table, o *agent.Observation) {
	o.Process = table.Localise(o.Process)
	if o.Process.PID == 0 {
		return
	}
	if live, err := table.Verify(o.Process); err == nil {
		o.Dir = table.HostPath(live.PID, o.Dir)
	}
}
