package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/fileio"
)

// How long a job with no process is listed after its last update.
const (
	jobKept        = 15 * time.Minute
	blockedJobKept = 24 * time.Hour
)

// Jobs observes ROOT/jobs/ID/state.json. While a job has a process, its session file outranks this.
type Jobs struct {
	Roots func() ([]string, []error)

	files fileio.Cache[*file[job]]
}

// Name implements reconcile.Observer.
func (*Jobs) Name() string { return jobSource.Name }

// Observe implements reconcile.Observer.
func (j *Jobs) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	var observations []agent.Observation
	roots, errs := j.Roots()
	for _, root := range roots {
		dir := filepath.Join(root, "jobs")
		view.Watch(dir)
		ids, err := fileio.Names(dir)
		errs = append(errs, err)
		for _, id := range ids {
			path := filepath.Join(dir, id, "state.json")
			file, err := readJSON(ctx, &j.files, path)
			switch {
			case err == nil:
				o := file.content.observation(id, file.modified, file.note)
				o.Path = path
				if o.Expires.After(view.Now) {
					view.Watch(filepath.Dir(path))
				}
				observations = append(observations, o)
			case !fileio.Missing(err):
				observations = append(observations, faulty(jobSource, path, err))
			}
		}
	}
	return observations, errors.Join(errs...)
}

type job struct {
	State     string `json:"state"`
	Tempo     string `json:"tempo"`
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	CreatedAt string `json:"createdAt"`
	UpdatedAt string `json:"updatedAt"`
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
	case j.State == "blocked", j.Tempo == "blocked":
		return agent.Status{State: agent.NeedsInput}
	case j.State != "working" && j.State != "running" && j.State != "resuming":
		return agent.Status{State: agent.Unknown}
	case j.Tempo == "idle":
		return agent.Status{State: agent.Idle}
	}
	return agent.Status{State: agent.Working}
}
