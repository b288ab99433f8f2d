package logs

import (
	"cmp"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
)

// Session is one of the logs that make up a row.
type Session struct {
	Reading
	ID       string
	Subagent bool
	// subagents is the number of those at work, once sessions are combined.
	subagents int
}

// InTurn reports whether a turn is open.
func (r Reading) InTurn() bool {
	return r.Status.State == agent.Working || r.Status.State == agent.NeedsInput
}

// Combine returns the most urgent of a row's sessions, and among equals the latest. A subagent
// counts only while it is in a turn, and never gives the row its id or folder.
func Combine(sessions []Session) Session {
	urgency := func(s Session) int {
		return slices.Index([]agent.State{agent.Idle, agent.Unknown, agent.Working, agent.NeedsInput}, s.Status.State)
	}
	var shown Session
	for _, s := range sessions {
		if !s.Subagent && cmp.Or(urgency(s)-urgency(shown), s.Since.Compare(shown.Since)) > 0 {
			shown = s
		}
	}
	for _, s := range sessions {
		if !s.Subagent || !s.InTurn() {
			continue
		}
		shown.subagents++
		if urgency(s) > urgency(shown) {
			shown.Status, shown.Since, shown.Last = s.Status, s.Since, s.Last
		}
	}
	return shown
}

// Observation completes o from a log that records every change of state, and so outranks hooks.
func (s Session) Observation(o agent.Observation) agent.Observation {
	o = s.Complete(o)
	o.Source = agent.Source{Name: o.Tool + "-session", Priority: agent.LivePriority}
	o.SessionID, o.Subagents = s.ID, s.subagents
	if filepath.IsAbs(s.Dir) {
		o.Dir = s.Dir
	}
	return o
}
