package codex

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

// session is a thread that a person opened, with the threads of its subagents and side conversations.
type session struct {
	*thread
	family []*thread // itself first

	terminal *terminal
	guessed  bool
	// starter is the daemon's session whose command this is, if it is one.
	starter *session
}

// groupThreads gathers threads into sessions. A subagent whose parent is no longer loaded stands alone.
func groupThreads(threads []*thread) []*session {
	byID := map[string]*thread{}
	for _, t := range threads {
		byID[t.id] = t
	}
	var sessions []*session
	below := map[*thread][]*thread{}
	for _, t := range threads {
		top := t
		for depth := 0; byID[top.parent] != nil && depth < len(threads); depth++ {
			top = byID[top.parent]
		}
		switch {
		case top != t:
			below[top] = append(below[top], t)
		case !t.internal || t.parent != "":
			sessions = append(sessions, &session{thread: t})
		}
	}
	for _, s := range sessions {
		s.family = append([]*thread{s.thread}, below[s.thread]...)
	}
	return sessions
}

// mostUrgent returns the thread whose state is the session's: one that waits, else one that works,
// else the one that the user was last active in.
func (s *session) mostUrgent(status func(*thread) agent.Status) *thread {
	for _, state := range []agent.State{agent.NeedsInput, agent.Working} {
		if i := slices.IndexFunc(s.family, func(t *thread) bool { return status(t).State == state }); i >= 0 {
			return s.family[i]
		}
	}
	latest := s.thread
	for _, t := range s.family {
		if t.side && t.status.LastTurn != "" && t.active.After(latest.active) {
			latest = t
		}
	}
	return latest
}

func (s *session) busy() bool { return isOpen(s.mostUrgent((*thread).current).current()) }

func isOpen(status agent.Status) bool {
	return status.State == agent.Working || status.State == agent.NeedsInput
}

// lastActive is when anything last happened in the session.
func (s *session) lastActive() time.Time {
	last := s.opened
	for _, t := range s.family {
		last = later(last, t.active)
	}
	return last
}

// observations returns an observation from the rollouts and, if it was asked, one from the daemon.
func (s *session) observations(view *reconcile.View) []agent.Observation {
	o := agent.Observation{
		Tool: tool, NativeID: s.id, Details: agent.Details{Dir: s.dir, StartedAt: s.opened},
		Process: process.Identity(s.holder.Info), Terminal: agent.Terminal{Guessed: s.guessed},
	}
	o.Usage, o.LimitedUntil, o.Transcript = s.usage.Valid(), s.limitedUntil, s.path
	switch {
	case s.terminal != nil:
		o.Process, o.Dir = process.Identity(scan.Launcher(view.Processes, s.terminal.Match).Info), cmp.Or(s.dir, s.terminal.dir)
	case s.busy(), s.parent == "" && servesEditor(view.Processes, s.holder):
		o.Role = agent.Background
	default:
		o.Role = agent.Hidden
	}
	if s.starter != nil {
		o.Parent = s.starter.id
	} else if s.holder.TTY == "" && !isDaemon(view.Processes, s.holder) {
		o.Parent = scan.HookSession(view.Processes, s.holder.Info)
	}
	for _, t := range s.family[1:] {
		if isOpen(t.current()) && !t.side {
			o.Subagents++
		}
	}
	logs := s.fromRollouts(o, view)
	if !slices.ContainsFunc(s.family, func(t *thread) bool { return t.live.State != "" }) {
		return []agent.Observation{logs}
	}
	o.Source, o.Status, o.UpdatedAt = daemonSource, s.mostUrgent((*thread).current).current(), view.Now
	if o.Status == logs.Status {
		o.Since = logs.Since
	} else if waits := s.mayAwaitApproval(); o.State == agent.NeedsInput && len(waits) > 0 {
		o.Since = waits[0].at
	}
	return []agent.Observation{logs, o}
}

// fromRollouts completes an observation with what the rollouts say.
func (s *session) fromRollouts(o agent.Observation, view *reconcile.View) agent.Observation {
	t := s.mostUrgent(func(t *thread) agent.Status { return t.status })
	o.Source, o.Status, o.Since = agent.Logs, t.status, t.since
	if o.State == agent.Idle {
		o.Since = s.lastActive()
	}
	for _, t := range s.family {
		o.Note = cmp.Or(o.Note, t.problem)
	}
	// Our hook says that an approval was asked for, and no hook says that it was answered. So the rollouts
	// outrank it, except while a call that was made before it is still unanswered.
	o.UpdatedAt = later(view.Now, s.lastActive()) // the clock may have been set back
	switch o.State {
	case agent.Idle:
		s.applyTerminalState(&o)
	case agent.Unknown:
		o.UpdatedAt = s.active
	case agent.Working:
		s.inferApproval(&o, view)
	}
	return o
}

// applyTerminalState corrects an idle session's observation for what its terminal is doing.
func (s *session) applyTerminalState(o *agent.Observation) {
	turnEndedHere := s.status.LastTurn != "" && s.since.After(s.opened.Add(-clockSlack))
	switch {
	case s.terminal == nil:
	case s.terminal.headless:
		if !turnEndedHere { // its turn is not in the rollout yet
			o.Status, o.Since = agent.Status{State: agent.Working}, s.terminal.started
		}
	case s.planned && turnEndedHere:
		// The terminal asks "Implement this plan?", but not of a thread that it has resumed.
		o.Status, o.Since = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, s.since
	}
}
