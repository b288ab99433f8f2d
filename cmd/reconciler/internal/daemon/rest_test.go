package daemon

import (
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestTheDaemonRestsOnlyWhileEveryChangeWouldWakeIt(t *testing.T) {
	now := time.Unix(2e9, 0)
	for name, test := range map[string]struct {
		change func(*reconcile.Update, *agent.Observation)
		want   time.Duration
	}{
		"an idle agent":   {func(*reconcile.Update, *agent.Observation) {}, restInterval},
		"no agent":        {func(u *reconcile.Update, _ *agent.Observation) { u.Agents, u.Verdicts = nil, nil }, restInterval},
		"one that works":  {func(u *reconcile.Update, _ *agent.Observation) { u.Agents[0].State = agent.Working }, 0},
		"one that waits":  {func(u *reconcile.Update, _ *agent.Observation) { u.Agents[0].State = agent.NeedsInput }, 0},
		"an unknown one":  {func(u *reconcile.Update, _ *agent.Observation) { u.Agents[0].State = agent.Unknown }, 0},
		"a failed source": {func(u *reconcile.Update, _ *agent.Observation) { u.Errors = make([]reconcile.SourceError, 1) }, 0},
		"a recent change": {func(_ *reconcile.Update, o *agent.Observation) { o.UpdatedAt = now.Add(-time.Second) }, 0},
		"a polled source": {func(_ *reconcile.Update, o *agent.Observation) { o.Path = "" }, 0},
		"a TTL":           {func(_ *reconcile.Update, o *agent.Observation) { o.Process.PID, o.Expires = 0, now.Add(3*time.Second) }, 3 * time.Second},
	} {
		observation := &agent.Observation{Path: "/sessions/1.json", Process: agent.Process{PID: 1}, UpdatedAt: now.Add(-time.Hour)}
		update := reconcile.Update{Snapshot: reconcile.Snapshot{
			ObservedAt: now, Folders: []string{"/sessions"}, Agents: []agent.Agent{{Status: agent.Status{State: agent.Idle}}},
			Verdicts: []reconcile.Verdict{{Observation: observation, Ruling: reconcile.Listed}},
		}}
		test.change(&update, observation)
		if got := restFor(update); got != test.want {
			t.Errorf("%s: it rests for %s, want %s", name, got, test.want)
		}
	}
}
