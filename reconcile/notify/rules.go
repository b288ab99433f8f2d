package notify

import (
	"cmp"
	"context"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// stale is the age at which an end that only now comes into sight, as with a new provider block, is no news.
const stale = time.Minute

// rules picks the alerts. Its zero value is ready for the first update.
type rules struct {
	// began is the first pass, and sighted the first in which no source failed.
	began, sighted time.Time
	agents         map[agent.ID]*memory
}

// memory is what the rules keep about an agent between its transitions.
type memory struct {
	status agent.Status // the last that was neither suspended, unknown nor a dialog
	// turnBegan is set from the start of a turn until its end has been told.
	turnBegan time.Time
	// turnEnded is a source's own time for the last end, which tells it from the next.
	turnEnded time.Time
	prompt    *prompt
}

// prompt is a wait for a person.
type prompt struct {
	alert
	answer context.CancelFunc
	told   bool
}

func (m *memory) answer() {
	if m.prompt != nil {
		m.prompt.answer()
		m.prompt = nil
	}
}

// alerts returns what an update calls for. A turn that completes within minTurn calls for nothing.
func (r *rules) alerts(update reconcile.Update, minTurn time.Duration) []alert {
	if r.agents == nil {
		r.began, r.agents = update.ObservedAt, map[agent.ID]*memory{}
		for _, a := range update.Agents {
			r.agents[a.ID] = found(a)
		}
	}
	if r.sighted.IsZero() && len(update.Errors) == 0 {
		r.sighted = update.ObservedAt
	}
	if len(update.Transitions) == 0 {
		return nil
	}
	settled := index(update.Settled)
	var alerts []alert
	for _, t := range update.Transitions {
		a := settled[t.ID]
		m := r.recall(a, t)
		if kind := m.follow(t, a, minTurn); kind != "" && t.Parent == "" {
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

// found remembers an agent whose state is older than the daemon, and so is no news.
func found(a agent.Agent) *memory {
	if a.State == agent.Unknown {
		return &memory{}
	}
	m := &memory{status: a.Status, turnEnded: a.TurnEndedAt}
	if a.State == agent.Working || a.NeedsPerson() {
		m.turnBegan = a.Since
	}
	return m
}

func (r *rules) recall(a agent.Agent, t agent.Transition) *memory {
	m := r.agents[t.ID]
	if m == nil {
		m = cmp.Or(r.agents[t.PreviousID], &memory{})
		delete(r.agents, t.PreviousID)
	}
	// A source that was slow to answer at the start brings its agents, or their states, late.
	late := r.sighted.IsZero() || !t.Time.After(r.sighted)
	old := late && a.Since.Before(r.began) || t.To.AtRest() && t.Time.Sub(a.Since) > stale
	if old && m.status.State == "" && a.ID != "" {
		m = found(a)
	}
	r.agents[t.ID] = m
	return m
}

// follow takes a transition, and returns the kind of alert if it is the end of a turn.
func (m *memory) follow(t agent.Transition, a agent.Agent, minTurn time.Duration) (kind string) {
	before, status := m.status, t.Status()
	switch {
	case status.NeedsPerson():
		// Learning what a prompt is for does not make it another.
		if !before.NeedsPerson() || before.WaitingFor != "" && status.WaitingFor != "" && before != status {
			m.answer()
			open, answer := context.WithCancel(context.Background())
			m.prompt = &prompt{alert: alert{Transition: t, kind: needsInput, dir: a.Dir, open: open}, answer: answer}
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
		return "" // an interlude: coming back from it to the same state is no news
	}
	m.status = status
	return kind
}

func (m *memory) rest(t agent.Transition, ended time.Time, minTurn time.Duration) (kind string) {
	if t.LastTurn == "" && t.To != agent.Done {
		return "" // how it ended may yet be told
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

// prompts returns the prompts that are yet to be told. A subagent's can show in its parent too, so
// of those two only one is told; the other is if it is still open when that one is answered.
func (r *rules) prompts(settled []agent.Agent, current map[agent.ID]agent.Agent) []alert {
	childTold := map[agent.ID]bool{}
	for _, a := range settled {
		if r.told(a.ID) {
			childTold[a.Parent] = true
		}
	}
	var alerts []alert
	for _, children := range []bool{false, true} {
		for _, a := range settled {
			m := r.agents[a.ID]
			if m == nil || m.prompt == nil || m.prompt.told || (a.Parent != "") != children {
				continue
			}
			if !current[a.ID].NeedsPerson() || childTold[a.ID] || r.told(a.Parent) {
				continue
			}
			m.prompt.told, childTold[a.Parent] = true, true
			alerts = append(alerts, m.prompt.alert)
		}
	}
	return alerts
}

func (r *rules) told(id agent.ID) bool {
	m := r.agents[id]
	return m != nil && m.prompt != nil && m.prompt.told
}

// close ends every prompt: nobody will be there to withdraw its notice.
func (r *rules) close() {
	for _, m := range r.agents {
		m.answer()
	}
}
