package codex

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/scan"
)

// startsWithin is how soon a command that needs no approval has its process.
const startsWithin = time.Second

// mayAwaitApproval returns the calls that a person may have been asked about, oldest first.
func (s *session) mayAwaitApproval() []call {
	var calls []call
	for _, t := range s.family {
		for _, c := range t.pending {
			if !t.unattended && c.name != "wait_agent" {
				calls = append(calls, c)
			}
		}
	}
	slices.SortFunc(calls, func(a, b call) int { return a.at.Compare(b.at) })
	return calls
}

// inferApproval corrects a working session's observation for an approval that may be open.
// A rollout records neither the request nor its grant: both look like a call with no result. But a
// command that runs is a child of the process that holds the thread.
func (s *session) inferApproval(o *agent.Observation, view *reconcile.View) {
	calls := s.mayAwaitApproval()
	if len(calls) == 0 {
		return
	}
	o.UpdatedAt = calls[0].at
	started := scan.Children(view.Processes, s.holder.PID, calls[0].at.Add(-scan.StartGrain))
	if len(started) >= len(calls) {
		for _, child := range started {
			// Subtracting the grain keeps a hook's own process from being taken for the command.
			o.UpdatedAt = later(o.UpdatedAt, view.Processes.StartedAt(child).Add(-scan.StartGrain))
		}
		return
	}
	i := slices.IndexFunc(calls, func(c call) bool { return c.escalated })
	if i >= 0 && len(started) == 0 && view.Now.Sub(calls[i].at) >= startsWithin {
		o.Status, o.Since = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, calls[i].at
	}
}
