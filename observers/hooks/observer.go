// Package hooks is both ends of the source "hooks": `reconciler hook` turns an event into a record,
// and the observer reads the records back.
package hooks

import (
	"cmp"
	"context"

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
	for i := range entries {
		entry := &entries[i]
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
