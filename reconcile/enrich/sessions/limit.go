package sessions

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// Limit is a rate limit that has stopped a session, which nobody has prompted since.
type Limit struct {
	Until time.Time `json:"until,omitzero"`
	// FailedAt is the end of the turn that it stopped, and Process where that turn ran.
	FailedAt time.Time     `json:"failed_at,omitzero"`
	Process  agent.Process `json:"process,omitzero"`
	// Settled means that "continue" has been sent or cancelled.
	Settled bool `json:"settled,omitempty"`
	// Sent counts the times that it was sent since a turn last completed.
	Sent int `json:"sent,omitempty"`
}

const (
	// continueMargin allows for a clock that is a little ahead of the provider's.
	continueMargin = 5 * time.Second
	// maxSent ends the attempts where each one only meets another limit.
	maxSent = 3
	// sameTime is how far two sources can differ on the time of one event.
	sameTime = 2 * time.Second
)

func (l *Limit) follow(a *agent.Agent, in agent.Process, now time.Time) {
	endedAt := agent.Stamp(cmp.Or(a.TurnEndedAt, a.ResultAt))
	laterTurn := a.LastTurn != "" && endedAt.After(l.FailedAt.Add(sameTime))
	switch {
	case a.Stale:
	case !a.LimitedUntil.IsZero() && a.State == agent.Idle && a.LastTurn == agent.Failed:
		sameLimit := a.LimitedUntil.Sub(l.Until).Abs() < sameTime
		if !sameLimit || laterTurn {
			*l = Limit{a.LimitedUntil, cmp.Or(endedAt, agent.Stamp(now)), in, sameLimit && l.Settled, l.Sent}
		}
	case a.LastTurn == agent.Completed:
		*l = Limit{}
	case laterTurn, a.State == agent.Working, a.NeedsPerson() && a.SessionID() != "":
		*l = Limit{Sent: l.Sent}
	}
}

// ContinuesAt returns when the session is due a "continue", or zero.
func (s *Session) ContinuesAt() time.Time {
	l, tool := s.Limit, catalogue.Lookup(s.Tool)
	if l.Until.IsZero() || l.Settled || l.Sent >= maxSent || tool == nil || !slices.Contains(tool.Control.Can, "send") {
		return time.Time{}
	}
	if tool.Session.Continues == "always" || tool.Session.Continues == "while-open" && l.Process == s.Run.Process {
		return time.Time{}
	}
	return l.Until.Add(continueMargin)
}

// SettleLimit notes that a row's "continue" is being sent or is cancelled. It reports whether one was
// due, and does so only once for each limit.
func (st *Store) SettleLimit(id agent.ID, sending bool) (due bool, err error) {
	err = st.Update(func(f *File) error {
		for _, s := range f.Sessions {
			if s.ID != id || s.End != Open || s.ContinuesAt().IsZero() {
				continue
			}
			s.Limit.Settled, due = true, true
			if sending {
				s.Limit.Sent++
			}
		}
		return nil
	})
	return due && err == nil, err
}
