package logs

import (
	"cmp"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
)

// session is one of the logs that make up a row.
type session struct {
	reading
	id       string
	subagent bool
	// subagents is the number of those at work, once sessions are combined.
	subagents int
}

func (r reading) inTurn() bool {
	return r.status.State == agent.Working || r.status.State == agent.NeedsInput
}

// combine returns the most urgent of a row's sessions, and among equals the latest. A subagent
// counts only while it is in a turn, and never gives the row its id or folder.
func combine(sessions []session) session {
	urgency := func(s session) int {
		return slices.Index([]agent.State{agent.Idle, agent.Unknown, agent.Working, agent.NeedsInput}, s.status.State)
	}
	var shown session
	for _, s := range sessions {
		if !s.subagent && cmp.Or(urgency(s)-urgency(shown), s.since.Compare(shown.since)) > 0 {
			shown = s
		}
	}
	for _, s := range sessions {
		if !s.subagent || !s.inTurn() {
			continue
		}
		shown.subagents++
		if urgency(s) > urgency(shown) {
			shown.status, shown.since, shown.last = s.status, s.since, s.last
		}
	}
	return shown
}

// observation completes o from a log that records every change of state, and so outranks hooks.
func (s session) observation(o agent.Observation) agent.Observation {
	o = s.complete(o)
	o.Source = agent.Source{Name: o.Tool + "-session", Priority: agent.LivePriority}
	o.SessionID, o.Subagents = s.id, s.subagents
	if filepath.IsAbs(s.dir) {
		o.Dir = s.dir
	}
	return o
}
