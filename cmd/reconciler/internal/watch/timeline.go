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
// our start, and then those that we saw.
type timeline map[agent.Key][]step

type step struct {
	time time.Time
	agent.Status
}

// after notes an update's settled states, and forgets the agents that are neither settled nor listed.
func (t timeline) after(update reconcile.Update) timeline {
	kept := make(timeline, len(update.Settled))
	for _, agents := range [][]agent.Agent{update.Agents, update.Ended} {
		for i := range agents {
			key := agents[i].Key()
			kept[key] = t[key]
		}
	}
	for i := range update.Settled {
		a := &update.Settled[i]
		steps := t[a.Key()]
		if len(steps) == 0 || steps[len(steps)-1].Status != a.Status {
			steps = compactSteps(append(steps, step{a.Since, a.Status}))
		}
		kept[a.Key()] = steps
	}
	return kept
}

// addHistory takes the journal's transitions, which are all of this machine.
func (t timeline) addHistory(transitions []agent.Transition, local []agent.Agent) {
	before := map[agent.ID][]step{}
	for _, tr := range transitions {
		before[tr.ID] = append(before[tr.ID], step{tr.Time, tr.Status()})
	}
	for _, a := range local {
		steps := slices.Concat(before[a.ID], t[a.Key()])
		slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
		t[a.Key()] = compactSteps(steps)
	}
}

func compactSteps(steps []step) []step {
	steps = slices.CompactFunc(steps, func(a, b step) bool { return a.Status == b.Status })
	return steps[max(0, len(steps)-timelineSteps):]
}
