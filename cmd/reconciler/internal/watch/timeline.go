package watch

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const (
	timelinePeriod = 24 * time.Hour // into the journal
	timelineSteps  = 12
)

// timeline is the latest settled states of each listed agent, the oldest first: the journal's up to
// our start, and then those that we saw. It is kept by host, as in a reconcile.ByHost.
type timeline map[string]map[agent.ID][]step

type step struct {
	time time.Time
	agent.Status
}

func (t timeline) add(update reconcile.Update) {
	t.addHost(reconcile.Here, update.Settled, update.Agents, update.Ended)
	for host, rows := range update.Remote {
		t.addHost(host, rows.Settled, rows.Agents)
	}
}

// addHost notes a host's settled states, and forgets the agents that are neither settled nor listed.
func (t timeline) addHost(host string, settled []agent.Agent, listed ...[]agent.Agent) {
	old, kept := t[host], make(map[agent.ID][]step, len(settled))
	for _, agents := range listed {
		for i := range agents {
			kept[agents[i].ID] = old[agents[i].ID]
		}
	}
	for i := range settled {
		a := &settled[i]
		steps := old[a.ID]
		if len(steps) == 0 || steps[len(steps)-1].Status != a.Status {
			steps = compactSteps(append(steps, step{a.Since, a.Status}))
		}
		kept[a.ID] = steps
	}
	if t[host] = kept; len(kept) == 0 {
		delete(t, host)
	}
}

// addHistory takes the journal's transitions, which are all of this machine.
func (t timeline) addHistory(transitions []agent.Transition) {
	here, before := t[reconcile.Here], map[agent.ID][]step{}
	for _, tr := range transitions {
		if _, listed := here[tr.ID]; listed {
			before[tr.ID] = append(before[tr.ID], step{tr.Time, tr.Status()})
		}
	}
	for id, steps := range before {
		steps = append(steps, here[id]...)
		slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
		here[id] = compactSteps(steps)
	}
}

func compactSteps(steps []step) []step {
	steps = slices.CompactFunc(steps, func(a, b step) bool { return a.Status == b.Status })
	return steps[max(0, len(steps)-timelineSteps):]
}
