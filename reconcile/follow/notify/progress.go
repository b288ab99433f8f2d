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

// The kinds of alert about a turn that gets nowhere, and a session that costs too much.
const (
	Stuck  = "stuck"
	Budget = "budget"
)

const (
	// stuckRepeats is how many times in a row one call is made before that counts as a loop.
	stuckRepeats = 5
	// maxOverBudget bounds the sessions that are remembered, so that resuming one repeats no alert.
	maxOverBudget = 500
)

// stuckCause has one of its fields set.
type stuckCause struct {
	// Since is when the turn last showed progress.
	Since   time.Time `json:"since,omitzero"`
	Repeats int       `json:"repeats,omitempty"`
}

// alerted is what has had its alert. Its lists are replaced, never changed, since they are stored.
type alerted struct {
	// Stuck has the sessions whose present turn has had one.
	Stuck      []agent.ID   `json:"stuck,omitempty"`
	OverBudget []overBudget `json:"over_budget,omitempty"`
}

// overBudget has the budget, so that a higher one gets an alert of its own.
type overBudget struct {
	Session agent.ID `json:"session"`
	USD     float64  `json:"usd"`
}

// progressRules picks the stuck and budget alerts. Its zero value is ready.
type progressRules struct {
	alerted
	began time.Time
	// working has each working session's tokens, and since when it has had them. They include its subagents',
	// whose work leaves no trace in its own conversation.
	working map[agent.ID]tokenCount
	last    time.Time // of the previous update
}

type tokenCount struct {
	tokens int64
	since  time.Time
}

func (r *progressRules) alerts(update reconcile.Update, settings config.Notify) (alerts []alert) {
	wantsStuck, wantsBudget := slices.Contains(settings.On, Stuck), slices.Contains(settings.On, Budget) && settings.BudgetUSD > 0
	if !wantsStuck && !wantsBudget {
		return nil
	}
	now := update.ObservedAt
	// The time that the machine slept is not the agent's.
	slept := !r.last.IsZero() && now.Round(0).Sub(r.last.Round(0))-now.Sub(r.last) > time.Minute
	r.began, r.last = cmp.Or(r.began, now), now
	working, stuck, listed := map[agent.ID]tokenCount{}, []agent.ID(nil), map[agent.ID]bool{}
	for _, a := range update.Agents {
		session := agent.NewID(a.Tool, cmp.Or(a.SessionID(), string(a.ID)))
		listed[session] = true
		count := r.working[session]
		if slept || count.tokens != 0 && count.tokens != a.Usage.Tokens() {
			count.since = now
		}
		count.tokens = a.Usage.Tokens()
		if a.State == agent.Working {
			working[session] = count
		}
		cause := stuckCauseOf(&a, count.since, now, time.Duration(settings.StuckAfter))
		switch {
		case a.State.AtRest():
		case slices.Contains(r.Stuck, session):
			stuck = append(stuck, session)
		case wantsStuck && cause != nil:
			made := rowAlert(Stuck, a, update.Snapshot)
			made.From, made.stuck = a.State, cause
			stuck, alerts = append(stuck, session), append(alerts, made)
		}
		if wantsBudget && r.passesBudget(&a, session, settings.BudgetUSD) {
			made := rowAlert(Budget, a, update.Snapshot)
			made.From, made.costUSD = a.State, a.Usage.CostUSD
			alerts = append(alerts, made)
		}
	}
	for _, session := range r.Stuck {
		if !listed[session] && update.SourceFailed() { // Its turn may not be over.
			stuck = append(stuck, session)
		}
	}
	r.working, r.Stuck = working, stuck
	return alerts
}

// stuckCauseOf returns nil for an agent that is getting on, or whose conversation cannot be read.
func stuckCauseOf(a *agent.Agent, usedTokensAt, now time.Time, after time.Duration) *stuckCause {
	if a.State != agent.Working || a.Stale || a.PartOfTurn || a.Activity.ProgressAt.IsZero() {
		return nil
	}
	// A loop from before it last waited or rested may be the previous turn's.
	if a.Activity.Repeats >= stuckRepeats && !a.Activity.ProgressAt.Before(a.Since) {
		return &stuckCause{Repeats: a.Activity.Repeats}
	}
	since := slices.MaxFunc([]time.Time{a.Activity.ProgressAt, a.Since, usedTokensAt}, time.Time.Compare)
	if now.Sub(since) < after {
		return nil
	}
	return &stuckCause{Since: agent.Stamp(since)}
}

// passesBudget reports whether a session is over the budget for the first time, and notes that.
func (r *progressRules) passesBudget(a *agent.Agent, session agent.ID, budget float64) bool {
	restedSinceStart := a.State.AtRest() && a.Since.Before(r.began)
	if a.Usage.CostUSD <= budget || restedSinceStart ||
		slices.ContainsFunc(r.OverBudget, func(over overBudget) bool { return over.Session == session && over.USD >= budget }) {
		return false
	}
	r.OverBudget = slices.Concat(r.OverBudget[max(len(r.OverBudget)-maxOverBudget+1, 0):], []overBudget{{session, budget}})
	return true
}

// progressText is what the title of a stuck or budget alert says, or "".
func (a alert) progressText() string {
	switch {
	case a.kind == Budget:
		return fmt.Sprintf("has cost $%.2f, which is over its budget", a.costUSD)
	case a.stuck == nil:
		return ""
	case a.stuck.Repeats > 0:
		return fmt.Sprintf("may be stuck: it has made the same call %d times", a.stuck.Repeats)
	}
	return "may be stuck: no progress since " + agent.Clock(a.stuck.Since, a.Time)
}
