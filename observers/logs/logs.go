// Package logs reads the session logs of tools that have no live state to ask. For some tools the log
// is all there is. For the others, hooks name it and it tells what they miss. Each tool's package has its [Format].
package logs

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Observer reports what logs say.
type Observer struct {
	// Formats has those of the tools that have one, by their names.
	Formats map[string]Format
	// Hooks holds the records that name a session's log.
	Hooks records.Store
	// Roots returns a tool's config folders.
	Roots func(tool string) []string
	// Expand expands a folder of the catalogue, such as ~/logs.
	Expand func(dir string) string

	readings tail.Cache[Reading]
	found    fileio.Recent[atomic.Pointer[string]]
}

// Reading is what a log says of its latest turn. Its status is empty if the log does not tell.
type Reading struct {
	Status agent.Status
	Since  time.Time
	// Last is the time of the newest line that affects the status.
	Last time.Time
	// Tentative is a status that holds only once the log has been quiet for QuietFor.
	Tentative agent.Status
	QuietFor  time.Duration

	PID     int
	Dir     string
	Problem string
}

// Working is the status of a running turn.
func Working() agent.Status { return agent.Status{State: agent.Working} }

// Ended is the status after a turn.
func Ended(how agent.LastTurn) agent.Status { return agent.Status{State: agent.Idle, LastTurn: how} }

// Waiting is the status of a turn that waits for a person.
func Waiting(on agent.WaitingFor) agent.Status {
	return agent.Status{State: agent.NeedsInput, WaitingFor: on}
}

// Unknown is the reading of a log that was not understood.
func Unknown(problem string) Reading {
	return Reading{Status: agent.Status{State: agent.Unknown}, Problem: problem}
}

// Name implements reconcile.Observer.
func (*Observer) Name() string { return agent.Logs.Name }

// Observe implements reconcile.Observer.
func (l *Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	tools := slices.DeleteFunc(slices.Sorted(maps.Keys(l.Formats)), func(tool string) bool {
		return l.Formats[tool].Read == nil && l.Formats[tool].Find == nil
	})
	matches, scanErr := scan.Of(view.Processes, tools...)
	entries, listErr := l.Hooks.ListWithSandboxes(view.Processes, matches, tools...)
	observations, hooked := l.observeHooked(view, entries)
	for _, match := range matches {
		find := l.Formats[match.Tool.Name].Find
		if find != nil && !hooked[match.PID] {
			observations = append(observations, find(l, view, match, matches)...)
		}
	}
	for _, tool := range tools {
		if killed := l.Formats[tool].Killed; killed != nil {
			observations = append(observations, killed(l, view, observations)...)
		}
	}
	return observations, errors.Join(listErr, scanErr)
}

// Format is how one tool's log is used. Each function may be nil.
type Format struct {
	// Read parses the log that a hook names, and Correct then fits the result to that hook.
	Read    func(*tail.Log) Reading
	Correct func(view *reconcile.View, hook *records.Record, r Reading) Reading
	// TellsAll reports whether the log records every change of state in a process, and so outranks its hooks.
	TellsAll func(tool *catalogue.Tool, args []string) bool
	// Subagents reads the logs of a session's subagents that are in a turn.
	Subagents func(l *Observer, view *reconcile.View, log string, started time.Time) []Session
	// Find observes a process that no hook reported. It also gets the other processes that keep logs.
	Find func(l *Observer, view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation
	// Killed reports the turns whose process has gone, for a tool with no hooks. found are the sessions reported so far.
	Killed func(l *Observer, view *reconcile.View, found []agent.Observation) []agent.Observation
	// End parses a log that is read only after its session has ended.
	End func(*tail.Log) Reading
	// Name returns the name that the user gave the session, or else the one in its record.
	Name func(*records.Record) string
}

// Read takes a log that does not exist yet as one that says nothing.
func (l *Observer) Read(view *reconcile.View, path string, parse func(*tail.Log) Reading) Reading {
	r, _, err := l.readings.Read(path, parse)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		r = Unknown(err.Error())
	case r.Problem != "":
		r.Problem = path + ": " + r.Problem
	case r.Tentative.State != "" && view.Now.Sub(r.Last) >= r.QuietFor:
		r.Status, r.Since = r.Tentative, r.Last
	}
	return r
}

// Follow is read, for a log that is known to be a live session's.
func (l *Observer) Follow(view *reconcile.View, path string, parse func(*tail.Log) Reading) Reading {
	view.WatchFile(path)
	return l.Read(view, path, parse)
}

// ClockSlack allows for a start time that is worked out from the time since boot.
const ClockSlack = 2 * time.Second

// After leaves out a turn from before the process, which a resumed session's log ends with.
func (r Reading) After(started time.Time) Reading {
	if r.Status.State != agent.Unknown && !r.Last.IsZero() && r.Last.Before(started.Add(-ClockSlack)) {
		return Reading{Status: agent.Status{State: agent.Idle}, Dir: r.Dir}
	}
	return r
}

// Complete puts the reading into an observation.
func (r Reading) Complete(o agent.Observation) agent.Observation {
	o.Source, o.Status, o.Since, o.UpdatedAt, o.Note = agent.Logs, r.Status, r.Since, r.Last, r.Problem
	return o
}
