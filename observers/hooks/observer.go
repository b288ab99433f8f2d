// Package hooks is both ends of the source "hooks": `reconciler hook` turns an event into a record,
// and the observer reads the records back.
package hooks

import (
	"cmp"
	"context"
	"time"

	"reconciler/observers/records"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Observer reports what hooks and plugins recorded.
type Observer struct {
	Store records.Store
	// Subagents adds a row for each subagent that a hook announced.
	Subagents bool
}

// Name implements reconcile.Observer.
func (Observer) Name() string { return agent.Hooks.Name }

// Observe implements reconcile.Observer.
func (h Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	view.Watch(h.Store.Dir)
	entries, err := h.Store.List()
	observations := make([]agent.Observation, 0, len(entries))
	for _, entry := range entries {
		if entry.Hosted && entry.Report.Sequence != 0 {
			observations = append(observations, served(&entry.Record, view.Now)...)
			continue
		}
		observations = append(observations, entry.Observation(agent.Hooks))
		if h.Subagents {
			observations = append(observations, subagents(&entry.Record)...)
		}
	}
	return observations, err
}

func subagents(parent *records.Record) []agent.Observation {
	var observations []agent.Observation
	for id, subagent := range parent.Turn.Subagents {
		observations = append(observations, agent.Observation{
			Tool: parent.Tool, Source: agent.Hooks, NativeID: id,
			Parent: cmp.Or(parent.NativeID, parent.Process.NativeID()), PartOfTurn: true,
			Status: agent.Status{State: agent.Working},
			Since:  subagent.StartedAt, StartedAt: subagent.StartedAt, UpdatedAt: subagent.StartedAt,
			Process: parent.Process, Hosted: parent.Hosted, Dir: cmp.Or(subagent.Dir, parent.Dir), Tmux: parent.Tmux,
		})
	}
	return observations
}

// lingers is how long a server's session is listed at rest with no terminal to show it. A server
// is not told when a client leaves, and a client in a browser or an editor cannot be seen.
const lingers = 10 * time.Minute

func served(server *records.Record, now time.Time) []agent.Observation {
	observations := make([]agent.Observation, len(server.Report.Sessions))
	for i, s := range server.Report.Sessions {
		unattended := s.ID == "" || server.Report.NeedsTerminal || now.Sub(s.Since) > lingers
		observations[i] = agent.Observation{
			Tool: server.Tool, Source: agent.Hooks, NativeID: cmp.Or(s.ID, server.Process.NativeID()+":"+s.Dir),
			Status: s.Status, Since: s.Since, StartedAt: s.StartedAt, UpdatedAt: s.Since,
			Process: server.Process, Hosted: true, NeedsTerminal: s.State.AtRest() && unattended,
			Dir: s.Dir, Subagents: s.Subagents,
		}
		if s.State == agent.Unknown {
			observations[i].Note = server.Note
		}
	}
	return observations
}
