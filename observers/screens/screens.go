// Package screens finds the agents that are held at a folder-trust or login screen. No hook fires
// there, so each tool needs its own evidence. Without it, a process is left to the other sources.
package screens

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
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
	// Tools has the evidence of each tool that has any, by its name.
	Tools map[string]Evidence
}

// Evidence tells whether one tool's terminal is held at such a screen.
type Evidence interface{ Asks(Start) bool }

// Start is a terminal that has had no turn.
type Start struct {
	scan.Match
	View      *reconcile.View
	Root, Dir string
	Args      []string
	Started   time.Time
	// Hooked says that it has run our hook for a session's start.
	Hooked bool
}

// shownWithin is how long a screen must have been up. A start that asks nothing has moved on by then.
const shownWithin = 5 * time.Second

// Name implements reconcile.Observer.
func (*Observer) Name() string { return source().Name }

// Observe implements reconcile.Observer.
func (o *Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	table := view.Processes
	matches, _ := scan.Of(table, slices.Collect(maps.Keys(o.Tools))...) // the process scan reports a failure
	var observations []agent.Observation
	for _, match := range matches {
		isLauncher := slices.ContainsFunc(matches, func(m scan.Match) bool { return m.Parent == match.PID && m.Tool == match.Tool && m.Role == match.Role })
		if match.Role != catalogue.Session || match.TTY == "" || isLauncher || !table.Mine(match.PID) {
			continue
		}
		s, ok := o.startOf(view, match)
		if ok && o.Tools[match.Tool.Name].Asks(s) {
			observations = append(observations, agent.Observation{
				Tool: match.Tool.Name, NativeID: scan.TerminalID(table, match), Source: source(), Process: process.Identity(match.Info),
				Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, Since: s.Started, UpdatedAt: s.Started,
				Details: agent.Details{Dir: s.Dir},
			})
		}
	}
	return observations, nil
}

// startOf returns false for a process that is headless, has only just started, or has had a turn.
func (o *Observer) startOf(view *reconcile.View, match scan.Match) (Start, bool) {
	table := view.Processes
	s := Start{Match: match, View: view, Dir: table.Dir(match.PID), Args: table.Args(match.PID), Started: table.StartedAt(match.Info)}
	if view.Now.Sub(s.Started) < shownWithin || match.Tool.IsHeadless(s.Args) || s.Dir == "" {
		return s, false
	}
	entries, err := o.Hooks.ListWithSandboxes(table, []scan.Match{match}, match.Tool.Name)
	for _, entry := range entries {
		if live, _ := table.Verify(entry.Process); live.PID == match.PID {
			s.Hooked = true
			if entry.Status != (agent.Status{State: agent.Idle}) {
				return s, false
			}
		}
	}
	roots := scan.OtherRoots(table, []scan.Match{match}, nil)
	roots = append(roots, o.Roots(match.Tool.Name)...)
	if len(roots) == 0 || err != nil {
		return s, false
	}
	s.Root = roots[0]
	return s, true
}

// Settled reports whether something happened after the process started, and long enough ago.
func (s Start) Settled(at time.Time) bool {
	return at.After(s.Started.Add(-scan.StartGrain)) && s.View.Now.Sub(at) >= shownWithin
}

// Within reports whether the terminal is in a folder or below it. It ignores case, as the tools do on macOS.
func (s Start) Within(folder string) bool {
	return fileio.Within(strings.ToLower(fileio.RealPath(folder)), strings.ToLower(s.Dir))
}

// OpenFile returns the first of a process's open files whose name matches a pattern, or "".
func (s Start) OpenFile(pattern string) string {
	for _, path := range s.View.Processes.OpenFiles(s.PID) {
		if ok, _ := filepath.Match(pattern, filepath.Base(path)); ok {
			return path
		}
	}
	return ""
}
