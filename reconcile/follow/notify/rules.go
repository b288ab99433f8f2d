package notify

import (
	"cmp"
	"context"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// maxAlertAge is how old the end of a turn may be when it is first seen, as with a new provider block.
const maxAlertAge = time.Minute

// rules picks the alerts. Its zero value is ready for the first update.
type rules struct {
	// began is the time of the first pass, and firstComplete that of the first in which no source failed.
	began, firstComplete time.Time
	agents               map[agent.ID]*agentState
	// noticed has the time at which each ended row was first listed. It is zero once no alert is due.
	noticed map[agent.ID]time.Time
	// restarted means that the previous daemon has left what it knew. earlier has the agents that were
	// in a turn then, until every source has answered.
	restarted bool
	earlier   map[agent.ID]storedTurn
}

// agentState is what the rules keep about an agent between its transitions.
type agentState struct {
	status agent.Status // the last that was neither suspended, unknown nor a dialog
	// turnBegan is set from the start of a turn until its end has been handled.
	turnBegan time.Time
	// turnEnded is a source's own time for the end of the last turn, which distinguishes it from the next.
	turnEnded time.Time
	prompt    *prompt
}

// prompt is a wait for a person.
type prompt struct {
	alert
	answer     context.CancelFunc
	sent       bool
	remindedAt time.Time
	// quiet means that it may have had its alert before this daemon began, so only reminders are sent.
	quiet bool
}

func (m *agentState) ask(a alert) {
	m.answer()
	m.prompt = &prompt{alert: a}
	m.prompt.open, m.prompt.answer = context.WithCancel(context.Background())
}

func (m *agentState) answer() {
	if m.prompt != nil {
		m.prompt.answer()
		m.prompt = nil
	}
}

// alerts returns what an update calls for. A turn that completes within minTurn gives no alert.
func (r *rules) alerts(update reconcile.Update, minTurn time.Duration) []alert {
	if r.agents == nil {
		r.began, r.agents = update.ObservedAt, map[agent.ID]*agentState{}
		for _, a := range update.Agents {
			r.agents[a.ID] = r.preexisting(a, update.Snapshot)
		}
	}
	for _, a := range update.Agents {
		_, wasInTurn := r.earlier[a.ID]
		if m := r.agents[a.ID]; wasInTurn && (m == nil || m.status.State == "") {
			r.agents[a.ID] = r.preexisting(a, update.Snapshot)
		}
	}
	if r.firstComplete.IsZero() && len(update.Errors) == 0 {
		r.firstComplete = update.ObservedAt
	}
	alerts := r.briefRuns(update)
	if !r.firstComplete.IsZero() || update.ObservedAt.Sub(r.began) > maxAlertAge {
		r.earlier = nil
	}
	if len(update.Transitions) == 0 {
		return alerts
	}
	settled := index(update.Settled)
	for _, t := range update.Transitions {
		a := settled[t.ID]
		m := r.stateOf(a, t, update.Snapshot)
		var kind string
		if t.To == agent.Gone {
			a = lastRow(update, t.ID)
			kind = m.gone(t, a, minTurn)
		} else {
			kind = m.follow(t, a, minTurn)
		}
		if kind != "" && t.Parent == "" {
			alerts = append(alerts, alert{Transition: t, kind: kind, dir: a.Dir, open: context.Background()})
		}
	}
	current := index(update.Agents)
	for id, m := range r.agents {
		if settled[id].ID == "" && current[id].ID == "" {
			m.answer()
			delete(r.agents, id)
		}
	}
	return append(r.prompts(update.Settled, current), alerts...)
}

func index(agents []agent.Agent) map[agent.ID]agent.Agent {
	byID := make(map[agent.ID]agent.Agent, len(agents))
	for _, a := range agents {
		byID[a.ID] = a
	}
	return byID
}

func (r *rules) stateOf(a agent.Agent, t agent.Transition, snapshot reconcile.Snapshot) *agentState {
	m := r.agents[t.ID]
	if m == nil {
		m = cmp.Or(r.agents[t.PreviousID], &agentState{})
		delete(r.agents, t.PreviousID)
	}
	// A source that was slow to answer at the start brings its agents, or their states, late.
	late := r.firstComplete.IsZero() || !t.Time.After(r.firstComplete)
	old := late && a.Since.Before(r.began) || t.To.AtRest() && t.Time.Sub(a.Since) > maxAlertAge
	if old && m.status.State == "" && a.ID != "" {
		m = r.preexisting(a, snapshot)
	}
	r.agents[t.ID] = m
	return m
}

// follow takes a transition, and returns the kind of alert if it is the end of a turn.
func (m *agentState) follow(t agent.Transition, a agent.Agent, minTurn time.Duration) (kind string) {
	before, status := m.status, t.Status()
	switch {
	case status.NeedsPerson():
		// Learning what a prompt is for does not make it another.
		if !before.NeedsPerson() || before.WaitingFor != "" && status.WaitingFor != "" && before != status {
			m.ask(alert{Transition: t, kind: needsInput, dir: a.Dir})
		}
		m.turnBegan = cmp.Or(m.turnBegan, t.Time)
	case t.To == agent.Working:
		m.answer()
		if before.State.AtRest() || m.turnBegan.IsZero() {
			m.turnBegan = t.Time
		}
	case t.To.AtRest():
		m.answer()
		kind = m.rest(t, a.TurnEndedAt, minTurn)
	case t.To == agent.NeedsInput && before.NeedsPerson():
		m.answer()
	default:
		return "" // suspended, unknown or a dialog: a return to the same state gives no alert
	}
	m.status = status
	return kind
}

func (m *agentState) rest(t agent.Transition, ended time.Time, minTurn time.Duration) (kind string) {
	if t.LastTurn == "" && t.To != agent.Done {
		return "" // a later hook may say how it ended
	}
	began, before := m.turnBegan, m.turnEnded
	m.turnBegan, m.turnEnded = time.Time{}, ended
	switch {
	case began.IsZero() && t.LastTurn == m.status.LastTurn && m.status.State.AtRest(),
		!ended.IsZero() && ended.Equal(before): // as after a compaction, which is work but no turn
		return ""
	case t.LastTurn == agent.Failed:
		return failed
	case t.LastTurn == agent.Interrupted, began.IsZero() && t.LastTurn == "", t.Time.Sub(cmp.Or(began, t.Time)) < minTurn:
		return ""
	}
	return completed
}

// prompts returns the prompts that have had no alert yet. A subagent's prompt can show in its parent
// too, so only one of the two is sent. The other follows if it is still open once the first is answered.
func (r *rules) prompts(settled []agent.Agent, current map[agent.ID]agent.Agent) []alert {
	childSent := map[agent.ID]bool{}
	for _, a := range settled {
		if r.sent(a.ID) {
			childSent[a.Parent] = true
		}
	}
	var alerts []alert
	for _, children := range []bool{false, true} {
		for _, a := range settled {
			m := r.agents[a.ID]
			if m == nil || m.prompt == nil || m.prompt.sent || (a.Parent != "") != children {
				continue
			}
			if !current[a.ID].NeedsPerson() || childSent[a.ID] || r.sent(a.Parent) {
				continue
			}
			m.prompt.sent, childSent[a.Parent] = true, true
			if !m.prompt.quiet {
				alerts = append(alerts, m.prompt.alert)
			}
		}
	}
	return alerts
}

func (r *rules) sent(id agent.ID) bool {
	m := r.agents[id]
	return m != nil && m.prompt != nil && m.prompt.sent
}
