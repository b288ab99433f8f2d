// Package processes is the source of last resort: an agent's process is there, in a known folder,
// even when nothing is installed and no file tells its state.
package processes

import (
	"context"

	"reconciler/observers/scan"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
	"reconciler/resources/catalogue"
)

// Observer reports the user's own agent processes.
type Observer struct{}

// Name implements reconcile.Observer.
func (Observer) Name() string { return agent.ProcessScan.Name }

// Observe implements reconcile.Observer.
func (Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	table := view.Processes
	matches, err := scan.All(table)
	observations := make([]agent.Observation, 0, len(matches))
	for _, match := range matches {
		if match.Role != catalogue.Session || isHelper(table, match) || !table.Mine(match.PID) {
			continue
		}
		observations = append(observations, agent.Observation{
			Tool: match.Tool.Name, Source: agent.ProcessScan, ProcessOnly: true,
			Process: process.Identity(match.Info), Dir: table.Dir(match.PID),
		})
	}
	return observations, err
}

// isHelper reports whether another process of the tool started this one: a launcher and its child
// are one agent, and a fork that has yet to run its command is none.
func isHelper(table *process.Table, match scan.Match) bool {
	info, _ := table.Get(match.Parent)
	parent, ok := scan.Recognise(table, info)
	return ok && parent.Tool == match.Tool
}
