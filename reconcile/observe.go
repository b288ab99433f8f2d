package reconcile

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/macos"
	"reconciler/reconcile/system/process"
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

// Fallback is an observer of processes that runs after the others, so that it need not look into
// those in [View.Explained].
type Fallback interface {
	Observer
	Fallback()
}

// View is what an observer gets from a pass. The time and the table are the same for all.
type View struct {
	Now       time.Time
	Processes *process.Table
	// Explained holds the live processes whose tool and folder their own session file gives. Only a
	// [Fallback] gets it.
	Explained map[int]bool

	folders   []string
	rewriting bool
}

// Watch asks for an early pass when a folder changes. The folder need not exist yet.
func (v *View) Watch(folder string) { v.folders = append(v.folders, folder) }

// WatchFile is Watch for the folder of a file that is written in place. macOS reports such a write
// only to a watch on the file itself.
func (v *View) WatchFile(path string) {
	v.Watch(filepath.Dir(path))
	if runtime.GOOS == "darwin" {
		v.Watch(path)
	}
}

// report is an observer's answer.
type report struct {
	observations []agent.Observation
	folders      []string
	err          error
}

// observe runs the observers, and adds the earlier observations that they failed to renew.
func (p *Pass) observe(ctx context.Context, view *View) ([]*candidate, []SourceError) {
	reports := make([]report, len(p.Observers))
	p.ask(ctx, View{Now: view.Now, Processes: view.Processes}, reports, false)
	p.ask(ctx, View{Now: view.Now, Processes: view.Processes, Explained: explained(view.Processes, reports)}, reports, true)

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
		if reports[i].err != nil {
			view.rewriting = view.rewriting || errors.Is(reports[i].err, fileio.ErrPartial)
			failures = append(failures, SourceError{Source: name, Error: macos.ExplainRead("", reports[i].err).Error()})
		}
		kept, faults := p.last.keepUnreadable(name, candidates[first:], errors.Join(reports[i].err, tableErr))
		candidates, failures = append(candidates, kept...), append(failures, faults...)
	}
	return candidates, failures
}

// ask runs either the fallbacks or the other observers, concurrently, and fills in their reports.
func (p *Pass) ask(ctx context.Context, view View, reports []report, fallbacks bool) {
	timeout := cmp.Or(p.Deadline, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	calls := map[int]*fileio.Call[report]{}
	for i, observer := range p.Observers {
		if _, is := observer.(Fallback); is != fallbacks {
			continue
		}
		calls[i] = p.observerCalls.Start(i, func() (report, error) {
			own := view // one that times out may still write to it
			observations, err := observer.Observe(ctx, &own)
			for i := range observations {
				localise(view.Processes, &observations[i])
			}
			return report{observations: observations, folders: own.folders}, err
		})
	}
	for i, call := range calls {
		answer, err := call.Wait(ctx, timeout)
		reports[i] = report{answer.observations, answer.folders, err}
	}
}

// explained returns the processes to whose row a scan could add nothing, not even an id.
func explained(table *process.Table, reports []report) map[int]bool {
	pids := map[int]bool{}
	for _, r := range reports {
		for i := range r.observations {
			o := &r.observations[i]
			if !o.Source.PerProcess || o.Role != agent.Standalone || o.NativeID != "" || o.Dir == "" || o.Fault != nil {
				continue
			}
			if live, err := table.Verify(o.Process); err == nil {
				pids[live.PID] = true
			}
		}
	}
	return pids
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
