package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// How long a job with no process is listed after its last update.
const (
	jobKept        = 15 * time.Minute
	blockedJobKept = 24 * time.Hour
)

const (
	// rescanEvery is how often a loop reads the expired jobs again, of which there can be thousands.
	rescanEvery = 10 * time.Second
	// maxExpired is how many expired jobs are reported one by one. The older ones are only counted.
	maxExpired = 20
)

// Jobs observes ROOT/jobs/ID/state.json. While a job has a process, its session file outranks this.
type Jobs struct {
	Roots func() ([]string, []error)

	files fileio.Cache[*file[job]]
	scans fileio.Recent[jobScan]
}

// jobScan is the last reading of all the jobs in a root.
type jobScan struct {
	at time.Time
	// stamps are those of the jobs and sessions folders. A job that is resumed gets a session file.
	stamps  [2]fileio.Stamp
	ids     []string // of the jobs that are read in every pass
	omitted int      // how many expired jobs are not
	expired map[string]*expiredJob
}

// expiredJob is all that is kept of a job that has expired, in place of its parsed file.
type expiredJob struct {
	id      string
	expires time.Time
	stamp   fileio.Stamp // of its state file
}

// Name implements reconcile.Observer.
func (*Jobs) Name() string { return jobSource.Name }

// Observe implements reconcile.Observer.
func (j *Jobs) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	var observations []agent.Observation
	roots, errs := j.Roots()
	for _, root := range roots {
		found, err := j.observeRoot(ctx, view, root)
		observations, errs = append(observations, found...), append(errs, err)
	}
	return observations, errors.Join(errs...)
}

func (j *Jobs) observeRoot(ctx context.Context, view *reconcile.View, root string) ([]agent.Observation, error) {
	dir, scan := filepath.Join(root, "jobs"), j.scans.At(root)
	view.Watch(dir)
	stamps := [2]fileio.Stamp{fileio.StampAt(dir), fileio.StampAt(filepath.Join(root, "sessions"))}
	if stamps == scan.stamps && view.Now.Sub(scan.at).Abs() < rescanEvery {
		return j.report(ctx, view, dir, scan), nil
	}
	ids, err := fileio.Names(dir)
	previous := *scan
	*scan = jobScan{stamps: stamps, expired: make(map[string]*expiredJob, len(previous.expired))}
	expired := make([]*expiredJob, 0, len(previous.expired))
	for _, id := range ids {
		e := j.checkExpired(ctx, view.Now, dir, id, &previous)
		if e == nil {
			scan.ids = append(scan.ids, id)
			continue
		}
		expired = append(expired, e)
		if e.stamp.Reliable(view.Now) {
			scan.expired[e.id] = e
		}
	}
	slices.SortFunc(expired, func(a, b *expiredJob) int { return cmp.Or(b.expires.Compare(a.expires), cmp.Compare(a.id, b.id)) })
	for _, e := range expired[:min(len(expired), maxExpired)] {
		scan.ids = append(scan.ids, e.id)
	}
	scan.omitted = max(len(expired)-maxExpired, 0)
	if scan.omitted > 0 && stamps[0].Reliable(view.Now) {
		scan.at = view.Now
	}
	return j.report(ctx, view, dir, scan), err
}

// checkExpired returns nil for a job that has not expired, or cannot be read.
func (j *Jobs) checkExpired(ctx context.Context, now time.Time, dir, id string, previous *jobScan) *expiredJob {
	stamp := fileio.StampAt(statePath(dir, id))
	if known := previous.expired[id]; known != nil && known.stamp == stamp && !known.expires.After(now) {
		return known
	}
	cache := &j.files
	if !slices.Contains(previous.ids, id) {
		cache = &fileio.Cache[*file[job]]{} // only the jobs that are reported are worth keeping
	}
	if o, ok := readJob(ctx, cache, dir, id); ok && o.Fault == nil && !o.Expires.After(now) {
		return &expiredJob{id, o.Expires, stamp}
	}
	return nil
}

func (j *Jobs) report(ctx context.Context, view *reconcile.View, dir string, scan *jobScan) (observations []agent.Observation) {
	for _, id := range scan.ids {
		if o, ok := readJob(ctx, &j.files, dir, id); ok {
			observations = append(observations, o)
			if o.Expires.After(view.Now) {
				view.Watch(filepath.Dir(o.Path))
			}
		}
	}
	if scan.omitted > 0 {
		observations = append(observations, agent.Observation{
			Tool: tool, Source: jobSource, NativeID: dir, NoAgent: fmt.Sprintf("%d older jobs have expired too", scan.omitted),
		})
	}
	return observations
}

func statePath(dir, id string) string { return dir + "/" + id + "/state.json" }

// readJob returns false for a job that has no state file.
func readJob(ctx context.Context, cache *fileio.Cache[*file[job]], dir, id string) (agent.Observation, bool) {
	path := statePath(dir, id)
	file, err := readJSON(ctx, cache, path)
	if err != nil {
		return faulty(jobSource, path, err), !fileio.Missing(err)
	}
	o := file.content.observation(id, file.modified, file.note)
	o.Path = path
	return o, true
}

type job struct {
	State      string     `json:"state"`
	Tempo      string     `json:"tempo"`
	Unprompted unprompted `json:"needs"`
	SessionID  string     `json:"sessionId"`
	Cwd        string     `json:"cwd"`
	CreatedAt  string     `json:"createdAt"`
	UpdatedAt  string     `json:"updatedAt"`
}

// unprompted says that all a job needs is a prompt, as after ←. Any other need is prose, and is not kept.
type unprompted bool

// UnmarshalJSON implements json.Unmarshaler.
func (u *unprompted) UnmarshalJSON(data []byte) error {
	*u = string(data) == `"send a prompt to start"`
	return nil
}

func (j job) observation(id string, modified time.Time, note string) agent.Observation {
	created, _ := time.Parse(time.RFC3339, j.CreatedAt)
	updated, _ := time.Parse(time.RFC3339, j.UpdatedAt)
	updated = cmp.Or(updated, modified)
	o := agent.Observation{
		Tool: tool, Source: jobSource, NativeID: id, SessionID: j.SessionID, Role: agent.Background, Note: note,
		Status: j.status(), Since: updated, UpdatedAt: updated, Expires: updated.Add(jobKept),
		Details: agent.Details{Dir: j.Cwd, StartedAt: created},
	}
	if o.State == agent.NeedsInput {
		o.Expires = updated.Add(blockedJobKept)
	}
	if o.State == agent.Unknown {
		o.Note = fmt.Sprintf("the state %.40q was not understood", j.State)
	}
	return o
}

func (j job) status() agent.Status {
	switch {
	case j.State == "done":
		return agent.Status{State: agent.Done, LastTurn: agent.Completed}
	case j.State == "failed", j.State == "crashed":
		return agent.Status{State: agent.Done, LastTurn: agent.Failed}
	case j.State == "stopped":
		return agent.Status{State: agent.Done}
	case bool(j.Unprompted):
		return agent.Status{State: agent.Idle}
	case j.State == "blocked", j.Tempo == "blocked":
		return agent.Status{State: agent.NeedsInput}
	case j.State != "working" && j.State != "running" && j.State != "resuming":
		return agent.Status{State: agent.Unknown}
	case j.Tempo == "idle":
		return agent.Status{State: agent.Idle}
	}
	return agent.Status{State: agent.Working}
}
