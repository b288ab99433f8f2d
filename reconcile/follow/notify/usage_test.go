package notify

import (
	"slices"
	"testing"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// alertedPasses plays one row for each pass, a minute apart, and returns the passes that had an alert.
func alertedPasses(rows ...agent.Agent) (passes []int) {
	var r usageRules
	for i, row := range rows {
		snapshot := reconcile.Snapshot{ObservedAt: storyStart().Add(time.Duration(i) * time.Minute), Agents: []agent.Agent{row}}
		for range r.alerts(reconcile.Update{Snapshot: snapshot}, config.Notify{ContextPercent: 80}, nil) {
			passes = append(passes, i)
		}
	}
	return passes
}

func TestUsageAlertsComeOnce(t *testing.T) {
	at := func(percent int) (a agent.Agent) {
		a.Usage.ContextPercent = &percent
		return a
	}
	until := func(d time.Duration) (a agent.Agent) {
		a.LimitedUntil = storyStart().Add(d)
		return a
	}
	var unknown agent.Agent
	resting := at(90)
	resting.State, resting.Since = agent.Idle, storyStart().Add(-time.Hour)
	for name, c := range map[string]struct {
		rows []agent.Agent
		want []int
	}{
		"a context that fills twice":       {[]agent.Agent{at(79), at(80), at(95), unknown, at(96), at(10), at(85)}, []int{1, 6}},
		"one that was full at the start":   {[]agent.Agent{at(90), at(95)}, nil},
		"and one whose figures came late":  {[]agent.Agent{unknown, resting, at(95)}, nil},
		"a limit that is met again":        {[]agent.Agent{unknown, until(time.Hour), unknown, until(time.Hour), until(6 * time.Hour)}, []int{1, 4}},
		"retries that each name a new end": {[]agent.Agent{unknown, until(2 * time.Minute), until(5 * time.Minute), until(8 * time.Minute)}, []int{1}},
	} {
		if got := alertedPasses(c.rows...); !slices.Equal(got, c.want) {
			t.Errorf("%s: alerts in passes %v, want %v", name, got, c.want)
		}
	}
}

func TestEveryKindOfAlertGetsANotice(t *testing.T) {
	for _, kind := range []string{needsInput, completed, failed, died, Conflict, Limited, ContextFull, Stuck, Budget} {
		if len(group([]alert{{kind: kind, open: t.Context()}})) != 1 {
			t.Errorf("%s gets no notice", kind)
		}
	}
}
