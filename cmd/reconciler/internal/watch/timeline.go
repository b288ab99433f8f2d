package watch

import (
	"cmp"
	"maps"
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

// timelineKey always names the host, as a transition does.
func timelineKey(a agent.Agent, localHost string) agent.Key {
	return agent.Key{Host: cmp.Or(a.Host, localHost), ID: a.ID}
}

func (t timeline) add(update reconcile.Update) {
	for _, a := range update.Settled {
		key := timelineKey(a, update.Host)
		if steps := t[key]; len(steps) == 0 || steps[len(steps)-1].Status != a.Status {
			t[key] = compactSteps(append(steps, step{a.Since, a.Status}))
		}
	}
	if len(t) == len(update.Settled) && !update.First {
		return // no agent has left
	}
	kept := make(timeline, len(t))
	for _, agents := range [][]agent.Agent{update.Agents, update.Ended, update.Settled} {
		for _, a := range agents {
			key := timelineKey(a, update.Host)
			kept[key] = t[key]
			if t[key] == nil {
				kept[key] = []step{} // so that addHistory accepts its transitions
			}
		}
	}
	clear(t)
	maps.Copy(t, kept)
}

func (t timeline) addHistory(transitions []agent.Transition) {
	before := timeline{}
	for _, tr := range transitions {
		if key := (agent.Key{Host: tr.Host, ID: tr.ID}); t[key] != nil {
			before[key] = append(before[key], step{tr.Time, tr.Status()})
		}
	}
	for key, steps := range before {
		steps = append(steps, t[key]...)
		slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
		t[key] = compactSteps(steps)
	}
}

func compactSteps(steps []step) []step {
	steps = slices.CompactFunc(steps, func(a, b step) bool { return a.Status == b.Status })
	return steps[max(0, len(steps)-timelineSteps):]
}
