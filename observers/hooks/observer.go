// Package hooks writes and reads the source "hooks": `reconciler hook` turns an event into a record,
// and the observer reads the records back.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// Observer reports what hooks and plugins recorded.
type Observer struct {
	Store records.Store
	// Subagents adds a row for each subagent that a hook announced.
	Subagents bool
	// Ending, which may be nil, corrects the status of a session that seems to have ended in a turn.
	Ending func(*records.Record) agent.Status
}

// Name implements reconcile.Observer.
func (Observer) Name() string { return agent.Hooks.Name }

// Observe implements reconcile.Observer.
func (h Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	view.Watch(h.Store.Dir)
	entries, err := h.Store.ListWithEnded()
	for _, store := range h.Store.InSandboxes(view.Processes, scan.Sandboxed(view.Processes)) {
		view.Watch(store.Dir)
		more, moreErr := store.ListWithEnded()
		entries, err = append(entries, more...), errors.Join(err, moreErr)
	}
	observations := make([]agent.Observation, 0, len(entries))
	for _, entry := range entries {
		if entry.Hosted && entry.Report.Shared {
			observations = append(observations, sharedSessions(entry, entries, view)...)
			continue
		}
		if entry.Hosted && entry.Report.Sequence != 0 {
			observations = append(observations, serverSessions(entry, view.Now)...)
			continue
		}
		o := entry.Observation(agent.Hooks)
		_, gone := view.Processes.Verify(entry.Process)
		ended := gone != nil || entry.Closed
		switch {
		case entry.CutOff() && (ended || view.Now.Sub(entry.HungUpAt) < records.HangUpTime):
			o.Status = agent.Status{State: agent.Working}
		case ended && entry.InTurn() && entry.Report.Shared:
			o.Status, o.Since = inServer(entry, entries)
		case ended && entry.InTurn() && !entry.Quit:
			o.Status = h.lastStatus(&entry.Record)
		}
		if stopHookRuns(view, entry) {
			o.Status, o.Since = agent.Status{State: agent.Working}, cmp.Or(entry.Turn.Stop.WorkingSince, o.Since)
		}
		observations = append(observations, o)
		if !entry.Closed && h.Subagents {
			observations = append(observations, subagents(o, entry.Turn.Subagents)...)
		}
	}
	return observations, errors.Join(err, h.Store.CheckSpace())
}

// lastStatus checks an open turn in the record of a session that has ended.
func (h Observer) lastStatus(r *records.Record) agent.Status {
	if tool := catalogue.Lookup(r.Tool); tool != nil && len(tool.Hooks.Events) > 0 && r.Report.Sequence == 0 {
		if !slices.ContainsFunc(tool.Hooks.Events, func(e catalogue.Event) bool { return e.Means == catalogue.TurnCompleted }) {
			return agent.Status{State: agent.Unknown} // no hook would have told of the turn's end
		}
	}
	if h.Ending == nil {
		return r.Status
	}
	return h.Ending(r)
}

func subagents(parent agent.Observation, running map[string]records.Subagent) []agent.Observation {
	var observations []agent.Observation
	for id, subagent := range running {
		observations = append(observations, agent.Observation{
			Tool: parent.Tool, NativeID: id, Parent: cmp.Or(parent.NativeID, parent.Process.NativeID()), Source: agent.Hooks, Path: parent.Path,
			Status: agent.Status{State: agent.Working}, Since: subagent.StartedAt, UpdatedAt: subagent.StartedAt,
			Turn:    agent.Turn{PartOfParents: true},
			Details: agent.Details{StartedAt: subagent.StartedAt, Dir: cmp.Or(subagent.Dir, parent.Dir)},
			Process: parent.Process, Role: parent.Role, Terminal: parent.Terminal,
		})
	}
	return observations
}

// unattendedKept is how long a server's session is listed at rest with no terminal to show it. A
// server is not told when a client leaves, and a client in a browser or an editor cannot be seen.
const unattendedKept = 10 * time.Minute

func serverSessions(server *records.Entry, now time.Time) []agent.Observation {
	observations := make([]agent.Observation, len(server.Report.Sessions))
	for i, s := range server.Report.Sessions {
		o := agent.Observation{
			Tool: server.Tool, NativeID: cmp.Or(s.ID, server.Process.NativeID()+":"+s.Dir), Source: agent.Hooks, Path: server.Path,
			Status: s.Status, Since: s.Since, UpdatedAt: s.Since, Details: s.Details, Process: server.Process, Role: agent.Hosted,
		}
		if s.State.AtRest() && (s.ID == "" || server.Report.NeedsTerminal || now.Sub(s.Since) > unattendedKept) {
			o.Role = agent.HostedIfShown
		}
		if s.State == agent.Unknown {
			o.Note = server.Note
		}
		observations[i] = o
	}
	return observations
}
