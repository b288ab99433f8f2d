package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// preexisting returns the state of an agent that was there before the first pass. It leads to an
// alert only for what the previous daemon is known to have missed.
func (r *rules) preexisting(a agent.Agent, snapshot reconcile.Snapshot) *agentState {
	if a.State == agent.Unknown {
		return &agentState{}
	}
	turn, inTurn := r.earlier[a.ID]
	if inTurn && a.State.AtRest() && a.Unseen {
		return &agentState{status: agent.Status{State: agent.Working}, turnBegan: turn.Began}
	}
	m := &agentState{status: a.Status, turnEnded: a.TurnEndedAt}
	if a.State == agent.Working || a.NeedsPerson() {
		m.turnBegan = cmp.Or(turn.Began, a.Since)
	}
	if !a.NeedsPerson() {
		return m
	}
	m.ask(rowAlert(needsInput, a, snapshot))
	m.prompt.quiet = !r.restarted
	if p := turn.Prompt; p != nil && r.isSamePrompt(p, a) {
		m.prompt.Time, m.prompt.sent, m.prompt.remindedAt = p.Time, p.Sent, p.RemindedAt
	}
	return m
}

// isSamePrompt is false if the agent began to wait anew while no daemon ran. Where its source gives
// no time, Since is that of this daemon's first sight of it.
func (r *rules) isSamePrompt(p *storedPrompt, a agent.Agent) bool {
	otherKind := p.WaitingFor != "" && a.WaitingFor != "" && p.WaitingFor != a.WaitingFor
	later := a.Since.After(p.Time.Add(reconcile.Settle)) && a.Since.Before(r.began)
	return !otherKind && !later
}

// turns returns what the next daemon gets as earlier.
func (r *rules) turns() map[agent.ID]storedTurn {
	turns := map[agent.ID]storedTurn{}
	maps.Copy(turns, r.earlier)
	for id, m := range r.agents {
		if m.status.State == "" {
			continue
		}
		delete(turns, id)
		turn := storedTurn{Began: m.turnBegan}
		if p := m.prompt; p != nil {
			turn.Prompt = &storedPrompt{p.Time, p.WaitingFor, p.sent, p.remindedAt}
		}
		if turn != (storedTurn{}) {
			turns[id] = turn
		}
	}
	return turns
}

// resend continues what the previous daemon left unsent, once it is known how each agent stands.
func (n *Notifier) resend(ctx context.Context, update reconcile.Update) {
	n.inherited = slices.DeleteFunc(n.inherited, func(d *delivery) bool {
		a := d.alert()
		row, _, cfg := n.find(a.ID)
		if (row.ID == "" || row.State == agent.Unknown) && n.rules.earlier != nil {
			return false // its source may be slow to answer
		}
		a.Label = cmp.Or(row.Label, a.Label)
		wanted := slices.Contains(cfg.Notify.On, a.kind) && !row.Muted && update.MutedUntil.IsZero()
		if a.kind == needsInput {
			m := n.rules.agents[a.ID]
			wanted = wanted && n.rules.sent(a.ID) && m.prompt.Time.Equal(a.Time)
			if wanted {
				a.open = m.prompt.open
			}
		}
		switch {
		case wanted && d.Target == Ntfy:
			n.change(func(*stored) { d.Due = cmp.Or(d.Due, a.Time) }) // it is late now
			n.push(ctx, a, d)
		case wanted:
			n.forget(d)
			n.deliver(ctx, d.Target, a, cfg)
		default:
			n.forget(d)
		}
		return true
	})
}
