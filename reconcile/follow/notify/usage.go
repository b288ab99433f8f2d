package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// The kinds of alert that need the agents' usage.
const (
	Limited     = "limited"
	LimitLifted = "limit_lifted"
	ContextFull = "context"
)

// sameLimit is how much later a limit may end and still be the one that was alerted. An agent that
// retries by itself names a new time after each attempt.
const sameLimit = 5 * time.Minute

// usageRules picks the alerts that come from figures, and not from transitions. Its zero value is ready.
type usageRules struct {
	began    time.Time
	sessions map[agent.ID]usageState
}

// usageState is what has been alerted for one session.
type usageState struct {
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	Lifted       bool      `json:"lifted,omitempty"`
	ContextFull  bool      `json:"context_full,omitempty"`
}

// alerts adds to those of an update's transitions. A turn that a limit has failed gets one alert, not two.
func (r *usageRules) alerts(update reconcile.Update, settings config.Notify, alerts []alert) []alert {
	first := r.began.IsZero()
	if first {
		r.began = update.ObservedAt
	}
	sessions := map[agent.ID]usageState{}
	for _, a := range update.Agents {
		key := agent.NewID(a.Tool, cmp.Or(a.SessionID(), string(a.ID)))
		before := r.sessions[key]
		state := before
		if percent := a.Usage.ContextPercent; percent != nil {
			state.ContextFull = *percent >= settings.ContextPercent
		}
		if !a.LimitedUntil.IsZero() {
			state.LimitedUntil = a.LimitedUntil
			state.Lifted = state.Lifted && !a.LimitedUntil.After(before.LimitedUntil.Add(sameLimit))
			alerts = explainFailure(alerts, a, slices.Contains(settings.On, Limited))
		}
		if state.lifts(&a, update.ObservedAt) {
			alerts = append(alerts, usageAlert(LimitLifted, a, update.Snapshot))
		}
		if state != (usageState{}) {
			sessions[key] = state
		}
		// The figures of an agent that has rested since before the start can arrive some passes later.
		if first || a.State.AtRest() && !a.Since.IsZero() && a.Since.Before(r.began) {
			continue
		}
		if state.LimitedUntil.After(before.LimitedUntil.Add(sameLimit)) {
			alerts = append(alerts, usageAlert(Limited, a, update.Snapshot))
		}
		if state.ContextFull && !before.ContextFull {
			alerts = append(alerts, usageAlert(ContextFull, a, update.Snapshot))
		}
	}
	r.sessions = sessions
	return alerts
}

// lifts reports, once, that the session's limit has been reset. One that got past it sooner stays quiet.
func (s *usageState) lifts(a *agent.Agent, now time.Time) bool {
	if s.LimitedUntil.IsZero() || s.Lifted || !a.LimitedUntil.IsZero() {
		return false
	}
	reset := !now.Before(s.LimitedUntil)
	s.Lifted = reset || a.LastTurn == agent.Completed
	return reset
}

// explainFailure gives a limited agent's failed alert its cause, or drops it for the limited alert.
func explainFailure(alerts []alert, a agent.Agent, drop bool) []alert {
	i := slices.IndexFunc(alerts, func(other alert) bool { return other.ID == a.ID && other.kind == failed })
	switch {
	case i < 0:
	case drop:
		return slices.Delete(alerts, i, i+1)
	default:
		alerts[i].limitedUntil = a.LimitedUntil
	}
	return alerts
}

func usageAlert(kind string, a agent.Agent, snapshot reconcile.Snapshot) alert {
	made := rowAlert(kind, a, snapshot)
	made.From = a.State
	switch kind {
	case Limited:
		made.limitedUntil = a.LimitedUntil
	case ContextFull:
		made.contextPercent = *a.Usage.ContextPercent
	}
	return made
}

// usageText is what the title says of a limit or a context, or "".
func (a alert) usageText() string {
	switch {
	case !a.limitedUntil.IsZero():
		return "is limited until " + agent.Clock(a.limitedUntil, a.Time)
	case a.kind == LimitLifted:
		return "is no longer limited"
	case a.kind == ContextFull:
		return fmt.Sprintf("has used %d%% of its context", a.contextPercent)
	}
	return ""
}
