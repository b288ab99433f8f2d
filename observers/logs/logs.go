// Package logs reads the session logs of tools that have no live state to ask. For Codebuff,
// Freebuff and Grok the log is all there is. For the others, hooks name it and it tells what they miss.
// None of these formats is a published contract.
package logs

import (
	"context"
	"errors"
	"io/fs"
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
	// Hooks holds the records that name a session's log.
	Hooks records.Store
	// Roots returns a tool's config folders.
	Roots func(tool string) []string
	// Expand expands a folder of the catalogue, such as ~/logs.
	Expand func(dir string) string

	readings  tail.Cache[reading]
	questions tail.Cache[bool]
	found     fileio.Recent[atomic.Pointer[string]]
	grok      grokFiles
}

// reading is what a log says of its latest turn. Its status is empty if the log does not tell.
type reading struct {
	status agent.Status
	since  time.Time
	// last is the time of the newest line that affects the status.
	last time.Time
	// tentative is a status that holds only once the log has been quiet for a while.
	tentative agent.Status
	quietFor  time.Duration

	pid     int
	dir     string
	problem string
}

func working() agent.Status { return agent.Status{State: agent.Working} }

func ended(how agent.LastTurn) agent.Status { return agent.Status{State: agent.Idle, LastTurn: how} }

func waiting(on agent.WaitingFor) agent.Status {
	return agent.Status{State: agent.NeedsInput, WaitingFor: on}
}

func unknownReading(problem string) reading {
	return reading{status: agent.Status{State: agent.Unknown}, problem: problem}
}

// Name implements reconcile.Observer.
func (*Observer) Name() string { return agent.Logs.Name }

// Observe implements reconcile.Observer.
func (l *Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	tools := catalogue.NamesWithLog()
	matches, scanErr := scan.Of(view.Processes, tools...)
	entries, listErr := l.Hooks.ListWithSandboxes(view.Processes, matches, tools...)
	observations, hooked := l.observeHooked(view, entries)
	for _, match := range matches {
		if find := formatOf(match.Tool).find; find != nil && !hooked[match.PID] {
			observations = append(observations, find(l, view, match, matches)...)
		}
	}
	return append(observations, l.killedGrok(view)...), errors.Join(listErr, scanErr)
}

// format is how one kind of log is used. Each function may be nil.
type format struct {
	// read parses the log that a hook names, and correct then fits the result to that hook.
	read    func(*tail.Log) reading
	correct func(view *reconcile.View, hook *records.Record, r reading) reading
	// tellsAll reports whether the log records every change of state in a process, and so outranks its hooks.
	tellsAll func(tool *catalogue.Tool, args []string) bool
	// subagents reads the logs of a session's subagents that are in a turn.
	subagents func(l *Observer, view *reconcile.View, log string, started time.Time) []session
	// find observes a process that no hook reported. It also gets the other processes that keep logs.
	find func(l *Observer, view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation
}

// formatOf is the one list of the formats that a catalogue file can name.
func formatOf(tool *catalogue.Tool) format {
	return map[string]format{
		"codebuff":   {find: (*Observer).observeCodebuff},
		"copilot":    {read: readCopilot},
		"droid":      {read: readDroid, correct: correctDroid, tellsAll: (*catalogue.Tool).IsHeadless},
		"grok":       {find: (*Observer).observeGrok},
		"kimi":       {read: readKimi, tellsAll: func(*catalogue.Tool, []string) bool { return true }, subagents: (*Observer).kimiSubagents},
		"gemini":     {read: readGemini, correct: correctGemini},
		"trajectory": {read: readPool, correct: correctPool, find: (*Observer).observePool},
	}[tool.Log.Format]
}

// read takes a log that does not exist yet as one that says nothing.
func (l *Observer) read(view *reconcile.View, path string, parse func(*tail.Log) reading) reading {
	r, _, err := l.readings.Read(path, parse)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		r = unknownReading(err.Error())
	case r.problem != "":
		r.problem = path + ": " + r.problem
	case r.tentative.State != "" && view.Now.Sub(r.last) >= r.quietFor:
		r.status, r.since = r.tentative, r.last
	}
	return r
}

// follow is read, for a log that is known to be a live session's.
func (l *Observer) follow(view *reconcile.View, path string, parse func(*tail.Log) reading) reading {
	view.WatchFile(path)
	return l.read(view, path, parse)
}

// clockSlack allows for a start time that is worked out from the time since boot.
const clockSlack = 2 * time.Second

// after leaves out a turn from before the process, which a resumed session's log ends with.
func (r reading) after(started time.Time) reading {
	if r.status.State != agent.Unknown && !r.last.IsZero() && r.last.Before(started.Add(-clockSlack)) {
		return reading{status: agent.Status{State: agent.Idle}, dir: r.dir}
	}
	return r
}

func (r reading) complete(o agent.Observation) agent.Observation {
	o.Source, o.Status, o.Since, o.UpdatedAt, o.Note = agent.Logs, r.status, r.since, r.last, r.problem
	return o
}
