package notify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// gone returns the kind of alert for an agent's end, if any. a is its last row.
func (m *agentState) gone(t agent.Transition, a agent.Agent, minTurn time.Duration) (kind string) {
	began := m.turnBegan
	if m.status.State == "" && t.ExitCode != nil { // a wrapped run whose state was never known
		began = a.StartedAt
	}
	switch {
	case t.Died:
		return died
	case t.LastTurn == agent.Failed && m.status.LastTurn != agent.Failed:
		return failed
	case t.LastTurn == agent.Completed && !began.IsZero() && t.Time.Sub(began) >= minTurn:
		return completed
	}
	return ""
}

// briefRuns returns an alert for each run that died or failed too soon to have had a transition, or
// while no daemon ran.
func (r *rules) briefRuns(update reconcile.Update) (alerts []alert) {
	if len(update.Ended)+len(r.noticed) == 0 {
		return nil
	}
	tracked := slices.Clone(update.Settled)
	for _, t := range update.Transitions {
		if t.To == agent.Gone {
			tracked = append(tracked, lastRow(update, t.ID))
		}
	}
	noticed := make(map[agent.ID]time.Time, len(update.Ended))
	for _, a := range update.Ended {
		at, known := r.noticed[a.ID]
		_, wasInTurn := r.earlier[a.ID]
		recent := a.Since.After(r.began) && update.ObservedAt.Sub(a.Since) < maxAlertAge
		isNews := a.Died || a.Failed() && !a.ResultAt.Before(a.Since) // a result from before its end has had its alert
		if !known && isNews && (recent || wasInTurn && a.Parent == "") {
			at = update.ObservedAt
		}
		switch {
		case at.IsZero():
		case slices.ContainsFunc(tracked, a.ContinuesAs):
			at = time.Time{}
		case update.ObservedAt.Sub(at) >= reconcile.Settle:
			at, alerts = time.Time{}, append(alerts, endAlert(a, update.Snapshot))
		}
		noticed[a.ID] = at
	}
	r.noticed = noticed
	return alerts
}

func endAlert(a agent.Agent, snapshot reconcile.Snapshot) alert {
	made := rowAlert(failed, a, snapshot)
	made.Time = a.Since
	if a.Died {
		made.kind = died
	}
	return made
}

// reminders repeats the alert of each prompt that has waited for another period. The notice of the
// earlier alert is withdrawn.
func (r *rules) reminders(update reconcile.Update, period time.Duration) (alerts []alert) {
	if period <= 0 {
		return nil
	}
	for _, a := range update.Settled {
		if !r.sent(a.ID) {
			continue
		}
		p := r.agents[a.ID].prompt
		if update.ObservedAt.Sub(cmp.Or(p.remindedAt, p.Time)) < period {
			continue
		}
		p.answer()
		p.open, p.answer = context.WithCancel(context.Background())
		p.remindedAt, p.reminder, p.ID = update.ObservedAt, true, a.ID
		p.Name, p.Label = a.Name, a.Label
		alerts = append(alerts, p.alert)
	}
	return alerts
}

// lastRow returns the row of an agent whose end has settled in the update.
func lastRow(update reconcile.Update, id agent.ID) agent.Agent {
	for _, a := range update.LastRows {
		if a.ID == id {
			return a
		}
	}
	return agent.Agent{}
}
