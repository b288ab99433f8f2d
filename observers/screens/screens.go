// Package screens finds the agents that are held at a folder-trust or login screen. No hook fires
// there, so each tool needs its own evidence. Without it, a process is left to the other sources.
package screens

import (
	"context"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// source outranks hooks, since some tools report a session's start behind such a screen.
func source() agent.Source {
	return agent.Source{Name: "start-screen", Priority: agent.Hooks.Priority + 1}
}

// Observer reports each such agent as needs_input.
type Observer struct {
	Hooks records.Store
	// Roots returns a tool's config folders.
	Roots func(tool string) []string

	settings    fileio.Cache[document]
	copilotLogs tail.Cache[bool]
	grokLogs    fileio.Recent[tail.Cache[time.Time]]
}

// start is a terminal that has had no turn.
type start struct {
	scan.Match
	view      *reconcile.View
	root, dir string
	args      []string
	started   time.Time
	// hooked says that it has run our hook for a session's start.
	hooked bool
}

// shownWithin is how long a screen must have been up. A start that asks nothing has moved on by then.
const shownWithin = 5 * time.Second

// evidenceOf returns the function that tells whether a tool's terminal is held, or nil.
func evidenceOf(tool string) func(*Observer, start) bool {
	return map[string]func(*Observer, start) bool{
		"copilot": (*Observer).copilotAsks, "gemini": (*Observer).geminiAsks, "grok": (*Observer).grokAsks,
		"kimi": (*Observer).kimiAsks, "qwen": (*Observer).qwenAsks,
	}[tool]
}

// Name implements reconcile.Observer.
func (*Observer) Name() string { return source().Name }

// Observe implements reconcile.Observer.
func (o *Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	table := view.Processes
	matches, _ := scan.Of(table, "copilot", "gemini", "grok", "kimi", "qwen") // the process scan reports a failure
	var observations []agent.Observation
	for _, match := range matches {
		isLauncher := slices.ContainsFunc(matches, func(m scan.Match) bool { return m.Parent == match.PID && m.Tool == match.Tool && m.Role == match.Role })
		if match.Role != catalogue.Session || match.TTY == "" || isLauncher || !table.Mine(match.PID) {
			continue
		}
		if s, ok := o.startOf(view, match); ok && evidenceOf(match.Tool.Name)(o, s) {
			observations = append(observations, agent.Observation{
				Tool: match.Tool.Name, NativeID: scan.TerminalID(table, match), Source: source(), Process: process.Identity(match.Info),
				Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, Since: s.started, UpdatedAt: s.started,
				Details: agent.Details{Dir: s.dir},
			})
		}
	}
	return observations, nil
}

// startOf returns false for a process that is headless, has only just started, or has had a turn.
func (o *Observer) startOf(view *reconcile.View, match scan.Match) (start, bool) {
	table := view.Processes
	s := start{Match: match, view: view, dir: table.Dir(match.PID), args: table.Args(match.PID), started: table.StartedAt(match.Info)}
	if view.Now.Sub(s.started) < shownWithin || match.Tool.IsHeadless(s.args) || s.dir == "" {
		return s, false
	}
	entries, err := o.Hooks.ListWithSandboxes(table, []scan.Match{match}, match.Tool.Name)
	for _, entry := range entries {
		if live, _ := table.Verify(entry.Process); live.PID == match.PID {
			if s.hooked = true; entry.Status != (agent.Status{State: agent.Idle}) {
				return s, false
			}
		}
	}
	roots := scan.OtherRoots(table, []scan.Match{match}, nil)
	if roots = append(roots, o.Roots(match.Tool.Name)...); len(roots) == 0 || err != nil {
		return s, false
	}
	s.root = roots[0]
	return s, true
}

// settled reports whether something happened after the process started, and long enough ago.
func (s start) settled(at time.Time) bool {
	return at.After(s.started.Add(-scan.StartGrain)) && s.view.Now.Sub(at) >= shownWithin
}
