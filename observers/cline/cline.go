// Package cline reads the files in which Cline keeps the state of its sessions. It needs no hooks.
//
// A session runs in its terminal's process or, once Cline has started its hub, in that shared
// daemon. The hub's event log then tells which terminal drives it. None of this is a published contract.
package cline

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

const tool = "cline"

func source() agent.Source { return agent.Source{Name: "cline-session", Priority: agent.LivePriority} }

// Observer reports Cline's terminals, and the turns in its hub that have outlived theirs.
type Observer struct {
	// Roots returns Cline's data folders, and an error for each that cannot be used.
	Roots func() ([]string, []error)
	// SessionDir returns the folder of a root's sessions.
	SessionDir func(root string) string

	indexes   fileio.Recent[index]
	listings  fileio.Recent[index]
	manifests fileio.Cache[manifest]
	messages  tail.Cache[message]
	clients   fileio.Recent[client]
	providers fileio.Cache[bool]
}

// Name implements reconcile.Observer.
func (*Observer) Name() string { return source().Name }

// Observe implements reconcile.Observer.
func (c *Observer) Observe(ctx context.Context, view *reconcile.View) ([]agent.Observation, error) {
	matches, _ := scan.Of(view.Processes, tool) // the process scan reports a failure
	matches = slices.DeleteFunc(matches, func(m scan.Match) bool { return m.Role == catalogue.Management || !view.Processes.Mine(m.PID) })
	roots, errs := c.Roots()
	var observations []agent.Observation
	for _, root := range slices.Concat(roots, scan.OtherRoots(view.Processes, matches, roots)) {
		observations = append(observations, c.killed(view, root, matches)...)
		if len(matches) > 0 {
			found, err := c.observeRoot(ctx, view, root, matches)
			observations, errs = append(observations, found...), append(errs, err)
		}
	}
	return observations, errors.Join(errs...)
}

func (c *Observer) observeRoot(ctx context.Context, view *reconcile.View, root string, matches []scan.Match) ([]agent.Observation, error) {
	sessions, err := c.sessions(view, root, matches)
	log := hubLog{path: filepath.Join(root, "db", "hub-events-hub-production.db")}
	defer log.close()
	var observations []agent.Observation
	shown, allPlaced := map[int]agent.Observation{}, err == nil
	for _, s := range sessions {
		terminal, placed := s.host, true
		if s.host.Role == catalogue.Server {
			terminal, placed = c.terminalOf(ctx, view, &log, s, matches)
		}
		switch {
		case s.Fault != nil:
			observations, allPlaced = append(observations, s.Observation), allPlaced && !errors.Is(s.Fault, fileio.ErrPartial)
		case terminal.PID != 0:
			view.Watch(filepath.Dir(s.Path))
			if old, ok := shown[terminal.PID]; !ok || byUrgency(s.Observation, old) > 0 {
				shown[terminal.PID] = s.Observation
			}
		case !s.State.AtRest() || !placed && !s.ended:
			view.Watch(filepath.Dir(s.Path))
			observations, allPlaced = append(observations, inHub(s, placed)), allPlaced && placed
		}
	}
	for _, match := range matches {
		o, ok := shown[match.PID]
		if !ok && allPlaced && match.Role == catalogue.Session {
			o, ok = c.beforeFirstPrompt(view, root, match)
		}
		if ok {
			o.NativeID, o.Process = scan.TerminalID(view.Processes, match), process.Identity(match.Info)
			observations = append(observations, o)
		}
	}
	return observations, err
}

// byUrgency orders the sessions of one terminal, and among equals by their time.
func byUrgency(a, b agent.Observation) int {
	states := []agent.State{agent.Idle, agent.Unknown, agent.Working, agent.NeedsInput}
	return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), a.UpdatedAt.Compare(b.UpdatedAt))
}

// inHub is the row of a session that has no terminal or, if it is not placed, none that is known.
func inHub(s session, placed bool) agent.Observation {
	o := s.Observation
	o.NativeID, o.Process = o.SessionID, process.Identity(s.host.Info)
	switch {
	case placed:
		o.Role = agent.Background
	case o.State.AtRest():
		o.Role = agent.HostedIfShown
	default:
		o.Role = agent.Hosted
	}
	return o
}

// startsWithin is how long a terminal gets to load its provider before it counts as asking for a login.
const startsWithin = 5 * time.Second

// beforeFirstPrompt reports a terminal that has no session. Its open log shows that it uses this root.
func (c *Observer) beforeFirstPrompt(view *reconcile.View, root string, match scan.Match) (agent.Observation, bool) {
	table := view.Processes
	if match.TTY == "" || !slices.Contains(table.OpenFiles(match.PID), filepath.Join(fileio.RealPath(root), "logs", "cline.log")) {
		return agent.Observation{}, false
	}
	started := table.StartedAt(match.Info)
	o := agent.Observation{Tool: tool, Source: source(), Status: agent.Status{State: agent.Idle}, Since: started, UpdatedAt: started}
	o.Dir = table.Dir(match.PID)
	settings := filepath.Join(root, "settings", "providers.json")
	asks, err := c.providers.Load(settings, fileio.Small, asksForLogin)
	if asks {
		view.Watch(filepath.Dir(settings))
		o.Status = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}
	}
	return o, err == nil && (!asks || view.Now.Sub(started) >= startsWithin)
}
