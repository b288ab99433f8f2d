package notify

import (
	"slices"
	"testing"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Each story has a row for each pass, and the passes are a minute apart.
func TestStuckAndBudgetAlertsComeOnce(t *testing.T) {
	minute := func(n int) time.Time { return storyStart().Add(time.Duration(n) * time.Minute) }
	working := func(since, progress int, tokens int64, cost float64) (a agent.Agent) {
		a.State, a.Since, a.Activity.ProgressAt = agent.Working, minute(since), minute(progress)
		a.Usage.Input, a.Usage.CostUSD = tokens, cost
		return a
	}
	in := func(state agent.State, a agent.Agent) agent.Agent {
		a.State = state
		return a
	}
	still, unread, elsewhere := working(0, 0, 1, 0), working(-9, 0, 1, 0), agent.Agent{ID: "other"}
	unread.Activity.ProgressAt = time.Time{}
	for name, c := range map[string]struct {
		rows []agent.Agent
		want []int
	}{
		"no progress":            {[]agent.Agent{still, still, still, still, working(0, 4, 1, 0), still, still}, []int{2}},
		"again in the next turn": {[]agent.Agent{still, still, still, in(agent.Idle, still), working(4, 0, 1, 0), working(4, 0, 1, 0), working(4, 0, 1, 0)}, []int{2, 6}},
		"a busy subagent":        {[]agent.Agent{still, working(0, 0, 2, 0), working(0, 0, 3, 0), working(0, 0, 4, 0)}, nil},
		"a wait for a person":    {[]agent.Agent{still, in(agent.NeedsInput, still), in(agent.NeedsInput, still), working(3, 0, 1, 0)}, nil},
		"a source that fails":    {[]agent.Agent{still, still, still, elsewhere, still}, []int{2}},
		"no transcript":          {[]agent.Agent{unread, unread, unread}, nil},
		"a resumed session":      {[]agent.Agent{working(0, 0, 0, 5), working(0, 1, 0, 6), elsewhere, working(3, 3, 0, 7)}, []int{1}},
		"costly long ago":        {[]agent.Agent{in(agent.Idle, working(-9, 0, 0, 6)), working(1, 1, 0, 6)}, []int{1}},
	} {
		var r progressRules
		var got []int
		for i, row := range c.rows {
			update := reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: minute(i), Agents: []agent.Agent{row}}}
			if row.ID == elsewhere.ID {
				update.Errors = []reconcile.SourceError{{Source: "claude", Error: "no answer"}}
			}
			for range r.alerts(update, config.Notify{On: []string{Stuck, Budget}, StuckAfter: config.Duration(2 * time.Minute), BudgetUSD: 5}) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: alerts in passes %v, want %v", name, got, c.want)
		}
	}
}
