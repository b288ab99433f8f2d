package codex

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
)

// A rollout records neither that an approval was asked for nor that it was granted: both look like
// a call with no result. But a command that runs is a child of the process that holds the thread.
const (
	// startsWithin is how soon a command that needs no approval has its process.
	startsWithin = time.Second
	// startSlack covers the rounding of a start time, so that a hook is not taken for the command.
	startSlack = 30 * time.Millisecond
)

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

// weighApprovals corrects a working session's observation for an approval that may be open.
func (s *session) weighApprovals(o *agent.Observation, view *reconcile.View) {
	calls := s.mayAwaitApproval()
	if len(calls) == 0 {
		return
	}
	o.UpdatedAt = calls[0].at
	started := childStarts(view.Processes, s.holder.PID, calls[0].at.Add(-startSlack))
	if len(started) >= len(calls) {
		o.UpdatedAt = later(o.UpdatedAt, slices.MaxFunc(started, time.Time.Compare).Add(-startSlack))
		return
	}
	i := slices.IndexFunc(calls, func(c call) bool { return c.escalated })
	if i >= 0 && len(started) == 0 && view.Now.Sub(calls[i].at) >= startsWithin {
		o.Status, o.Since = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, calls[i].at
	}
}

// childStarts returns when each of a process's children started, for those that did after a time.
func childStarts(table *process.Table, parent int, after time.Time) []time.Time {
	var starts []time.Time
	all, _ := table.All() // the scan that found the parent has reported any failure
	for _, info := range all {
		if info.Parent == parent && table.StartedAt(info).After(after) {
			starts = append(starts, table.StartedAt(info))
		}
	}
	return starts
}
