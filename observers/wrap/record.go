package wrap

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// Recorder keeps the record of one wrapped command. Its methods are [Run]'s callbacks, and report
// no error: a record that cannot be written is no reason to disturb the command.
type Recorder struct {
	Store records.Store
	Tool  string
	Name  string
	Tmux  string
	// Args are the command's arguments.
	Args []string

	// key passes the record's key from one callback's goroutine to the other's.
	key atomic.Pointer[string]
}

// Started records the child's process, which is the one that other sources see too.
func (r *Recorder) Started(pid int) {
	// A command that fails at once is already a zombie, and still needs a record for its exit code.
	info, _ := process.NewTable().Get(pid)
	if info.PID == 0 {
		return
	}
	identity, now := process.Identity(info), time.Now()
	key := identity.NativeID()
	r.key.Store(&key)
	// A catalogue tool is interactive, and may well be sitting at its prompt.
	status := agent.Status{State: agent.Working}
	tool := catalogue.Lookup(r.Tool)
	if tool != nil {
		status.State = agent.Unknown
	}
	dir, _ := os.Getwd()
	_ = r.Store.Update(r.Tool, key, func(record *records.Record) records.Outcome {
		*record = records.Record{Tool: r.Tool, Process: identity, Details: agent.Details{Name: r.Name, Dir: dir}, TTY: info.TTY, Tmux: r.Tmux}
		record.Headless = tool == nil || tool.IsHeadless(r.Args)
		record.Set(status, now)
		return records.Write
	})
	r.Store.CollectIfDue(now, 0)
}

// Ended keeps the exit code for the loop, which puts it in the agent's last transition.
func (r *Recorder) Ended(exit Exit) {
	key := r.key.Load()
	if key == nil {
		return
	}
	_ = r.Store.Update(r.Tool, *key, func(record *records.Record) records.Outcome {
		if record.Version == 0 {
			return records.Leave
		}
		record.ExitCode, record.UpdatedAt = &exit.Code, time.Now()
		return records.Write
	})
}

// Observer reports the commands that run under `reconciler wrap`, and those that just did.
type Observer struct {
	Store records.Store
}

// Name implements reconcile.Observer.
func (Observer) Name() string { return agent.Wrapper.Name }

// Observe implements reconcile.Observer.
func (w Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	view.Watch(w.Store.Dir)
	entries, err := w.Store.List()
	observations := make([]agent.Observation, len(entries))
	for i, entry := range entries {
		o := entry.Observation(agent.Wrapper)
		o.Role = agent.ProcessOnly
		o.ExitCode = entry.ExitCode
		if o.ExitCode != nil {
			o.NoAgent = "the command ended with exit code " + strconv.Itoa(*o.ExitCode)
		} else if _, gone := view.Processes.Verify(o.Process); gone == nil {
			o.Dir = cmp.Or(view.Processes.Dir(o.Process.PID), o.Dir) // as in sh -c 'cd worktree && agent'
		}
		observations[i] = o
	}
	return observations, err
}
