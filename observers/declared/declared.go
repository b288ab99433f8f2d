// Package declared writes and reads the source "declared": `reconciler declare` writes what a script
// says about its agent, and the observer reads it back.
package declared

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
)

// DefaultTool is the tool of an agent that was declared without one.
const DefaultTool = "declared"

// States returns the states that may be declared.
func States() []agent.State {
	return []agent.State{agent.Working, agent.Idle, agent.NeedsInput, agent.Done}
}

// Declaration is one call of `declare`. In a refresh, a field that is left zero keeps its value.
type Declaration struct {
	ID string
	// Tool, if empty, means whichever tools have that id.
	Tool  string
	State agent.State
	// LastTurn goes with a State at rest. Alone, it makes an agent in a turn idle.
	LastTurn agent.LastTurn
	Process  agent.Process
	TTY      string // that process's terminal
	agent.Details
	// Here is the folder of a new agent that has no Dir.
	Here   string
	Branch string
	Parent string
	// NoTasks removes the task list.
	NoTasks bool
}

// Source holds the declared agents.
type Source struct {
	Store records.Store
	// TTL is applied as records are read, so a change of config holds for those already written.
	TTL time.Duration
}

// Name implements reconcile.Observer.
func (Source) Name() string { return agent.Declared.Name }

// Observe implements reconcile.Observer.
func (s Source) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	view.Watch(s.Store.Dir)
	entries, err := s.Store.ListWithEnded()
	observations := make([]agent.Observation, len(entries))
	for i := range entries {
		o := entries[i].Observation(agent.Declared)
		o.Expires = o.UpdatedAt.Add(s.TTL)
		if !slices.Contains(States(), o.State) { // from a newer reconciler
			o.Status = agent.Status{State: agent.Unknown}
		}
		observations[i] = o
	}
	return observations, err
}

// Declare starts or refreshes an agent, and returns its records as they now stand.
func (s Source) Declare(d Declaration, now time.Time) ([]records.Record, error) {
	var written []records.Record
	update := func(tool string, mayStart bool) error {
		return s.Store.Update(tool, d.ID, func(r *records.Record) records.Outcome {
			if !s.isLive(r, now) {
				if !mayStart {
					return records.Leave
				}
				*r = records.Record{Tool: tool, NativeID: d.ID, Details: agent.Details{Dir: d.Here}}
			}
			d.apply(r, now)
			written = append(written, *r)
			return records.Write
		})
	}
	var err error
	if d.Tool == "" {
		err = s.eachTool(d.ID, func(tool string) error { return update(tool, false) })
	}
	if err == nil && len(written) == 0 {
		err = update(cmp.Or(d.Tool, DefaultTool), true)
	}
	s.Store.CollectIfDue(now, s.TTL)
	return written, err
}

// isLive treats an expired record as missing, so the result is the same whether or not it was collected.
func (s Source) isLive(r *records.Record, now time.Time) bool {
	if r.Process.PID == 0 {
		return now.Before(r.UpdatedAt.Add(s.TTL))
	}
	_, err := process.NewTable().Verify(r.Process)
	return err == nil
}

func (d Declaration) apply(r *records.Record, now time.Time) {
	status := agent.Status{State: cmp.Or(d.State, r.State, agent.Working), LastTurn: d.LastTurn}
	switch {
	case d.LastTurn != "" && !status.State.AtRest():
		status.State = agent.Idle
	case status.State.AtRest():
		status.LastTurn = cmp.Or(d.LastTurn, r.LastTurn)
	}
	r.Set(status, now)
	r.Headless = true
	if d.Dir != "" && d.Dir != r.Dir {
		r.Branch = "" // it was the branch of the old folder
	}
	r.Details = d.Or(r.Details)
	if d.NoTasks {
		r.Tasks = agent.Tasks{}
	}
	if d.Process.PID != 0 {
		r.Process, r.TTY = d.Process, d.TTY
	}
	r.Branch = cmp.Or(d.Branch, r.Branch)
	r.Parent = cmp.Or(d.Parent, r.Parent)
}

// End removes an agent, if it is there. With no tool, it removes that id under every tool. How
// its last turn ended stays on record for a while, so that those who follow the agent learn it.
func (s Source) End(d Declaration, now time.Time) error {
	return s.eachTool(d.ID, func(holder string) error {
		if d.Tool != "" && holder != d.Tool {
			return nil
		}
		return s.Store.Update(holder, d.ID, func(r *records.Record) records.Outcome {
			if !s.isLive(r, now) || cmp.Or(d.LastTurn, r.LastTurn) == "" {
				return records.Remove
			}
			r.Set(agent.Status{State: agent.Done, LastTurn: cmp.Or(d.LastTurn, r.LastTurn)}, now)
			r.Quit = d.LastTurn == "" // only a failure that comes with the end is listed afterwards
			return records.End
		})
	})
}

func (s Source) eachTool(id string, do func(tool string) error) error {
	tools, err := s.Store.Tools(id)
	for _, tool := range tools {
		err = errors.Join(err, do(tool))
	}
	return err
}
