// Package processes is the source of last resort: an agent's process is there, in a known folder,
// even when nothing is installed and no file tells its state.
package processes

import (
	"context"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// Observer reports the user's own agent processes.
type Observer struct{}

// Name implements reconcile.Observer.
func (Observer) Name() string { return agent.ProcessScan.Name }

// Fallback implements reconcile.Fallback.
func (Observer) Fallback() {}

// Observe implements reconcile.Observer.
func (Observer) Observe(_ context.Context, view *reconcile.View) ([]agent.Observation, error) {
	table := view.Processes
	matches, err := scan.OfExcept(table, view.Explained)
	scripts := map[int]bool{}
	if slices.ContainsFunc(matches, func(m scan.Match) bool { return scan.IsShell(table.Args(m.PID)) }) {
		all, _ := scan.Of(table)
		for _, match := range all {
			scripts[distantScript(table, match)] = true
		}
	}
	observations := make([]agent.Observation, 0, len(matches))
	for _, match := range matches {
		isViewer := match.Role == catalogue.Viewer
		// A launcher and its child are one agent, and a fork that has yet to run its command is none.
		isHelper := scan.Runs(table, match.Parent, match.Tool)
		if match.Role != catalogue.Session && !isViewer || isHelper || scripts[match.PID] || !table.Mine(match.PID) {
			continue
		}
		o := agent.Observation{Tool: match.Tool.Name, Source: agent.ProcessScan, Role: agent.ProcessOnly, Process: process.Identity(match.Info)}
		if isViewer {
			o.Role = agent.Viewer
		}
		o.Dir = scan.Dir(table, match)
		observations = append(observations, o)
	}
	return observations, err
}

// distantScript returns the pid of a shell script of the tool's name that started a match by way of
// other programs, such as timeout or `reconciler wrap`, or 0. Such a script is no second agent.
func distantScript(table *process.Table, match scan.Match) int {
	const mostBetween = 2
	between := 0
	for info := range table.Lineage(match.Parent) {
		isShell, isTool := scan.IsShell(table.Args(info.PID)), scan.Runs(table, info.PID, match.Tool)
		if isShell && isTool && between > 0 && table.Mine(match.PID) {
			return info.PID
		}
		between++
		if isShell || isTool || between > mostBetween {
			break
		}
	}
	return 0
}
