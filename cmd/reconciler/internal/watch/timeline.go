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

// add notes an update's settled states, and forgets the agents that are no longer listed.
func (t timeline) add(update reconcile.Update) {
	for from := range update.Renamed {
		delete(t, from)
	}
	for _, tr := range update.Transitions {
		key := agent.Key{ID: tr.ID}
		if len(update.Hosts) > 0 { // only a fleet's rows name their host
			key.Host = tr.Host
		}
		if tr.To != agent.Gone {
			t[key] = compactSteps(append(t[key], step{tr.Time, tr.Status()}))
		} else if !slices.ContainsFunc(update.Ended, func(a agent.Agent) bool { return a.Key() == key }) {
			delete(t, key)
		}
	}
	if update.First { // these states began before the view did
		for _, a := range update.Settled {
			t[a.Key()] = []step{{a.Since, a.Status}}
		}
	}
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
