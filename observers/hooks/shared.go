package hooks

import (
	"slices"
	"sync"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// endedTurnKept is how long a shared server's session is listed after a turn that no terminal shows.
// It lets the turn's end settle, so that the turn is not taken for one that died.
const endedTurnKept = 5 * time.Second

// sharedSessions returns the sessions of a shared server that no live terminal reports as its own:
// turns that have outlived their terminal, and those of clients that load no plugin.
func sharedSessions(server *records.Entry, entries []*records.Entry, view *reconcile.View) []agent.Observation {
	reporting, claimed := map[int]bool{}, map[string]bool{}
	for _, e := range entries {
		if e.Tool != server.Tool || e.Hosted {
			continue
		}
		if live, err := view.Processes.Verify(e.Process); err == nil {
			reporting[live.PID] = true
			for _, id := range e.Report.Claims {
				claimed[id] = true
			}
		}
	}
	clients := sync.OnceValue(func() []time.Time { return otherClients(view.Processes, server.Tool, reporting) })
	var observations []agent.Observation
	for _, o := range serverSessions(server, view.Now) {
		if claimed[o.NativeID] {
			continue
		}
		listed := !o.State.AtRest() || o.LastTurn != "" && view.Now.Sub(o.Since).Abs() < endedTurnKept
		// A client that started later, such as a terminal that has yet to report, did not run this turn.
		mayHaveClient := slices.ContainsFunc(clients(), o.Since.After)
		switch {
		case listed && mayHaveClient:
			o.Role = agent.Hosted
		case listed:
			o.Role = agent.Background
		case mayHaveClient:
			o.Role = agent.HostedIfShown
		default:
			continue
		}
		observations = append(observations, o)
	}
	return observations
}

// otherClients returns the start times of a tool's session processes that do not report.
func otherClients(table *process.Table, tool string, reporting map[int]bool) []time.Time {
	matches, _ := scan.Of(table, tool) // the process scan reports a failure
	skipped := map[int]bool{}
	for _, m := range matches {
		if reporting[m.PID] {
			skipped[m.PID], skipped[scan.Launcher(table, m).PID] = true, true
		}
	}
	var started []time.Time
	for _, m := range matches {
		if m.Role == catalogue.Session && !skipped[m.PID] && !reporting[m.Parent] {
			started = append(started, table.StartedAt(m.Info))
		}
	}
	return started
}

// inServer returns the state of a turn that has outlived its terminal, and when that state began.
func inServer(terminal *records.Entry, entries []*records.Entry) (agent.Status, time.Time) {
	for _, server := range entries {
		for _, s := range server.Report.Sessions {
			if server.Tool == terminal.Tool && s.ID == terminal.SessionID && s.Since.After(terminal.Since) {
				return s.Status, s.Since
			}
		}
	}
	return terminal.Status, terminal.Since
}
