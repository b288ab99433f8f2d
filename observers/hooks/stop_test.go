package hooks

import (
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
)

// startChild has a stand-in start a child that runs until the returned function is called.
func startChild(h *fixture.Home, s *fixture.StandIn) (end func()) {
	pidFile := fixture.Quote(h.Path("child"))
	s.Do("sleep 600 & echo $! >" + pidFile)
	ended := false
	end = func() {
		if !ended {
			ended = true
			s.Do("kill $(cat " + pidFile + "); wait")
		}
	}
	h.T.Cleanup(end)
	return end
}

// stopAt records a turn whose end is at a chosen time, so that a test does not depend on its own speed.
func stopAt(t *testing.T, h *fixture.Home, s *fixture.StandIn, previous, stop time.Time) records.Store {
	store := records.Open(h.Env.StateDir(), agent.Hooks)
	fixture.Must(t, store.Update("qwen", "key", func(r *records.Record) records.Outcome {
		r.Process = s.Identity()
		r.Set(agent.Status{State: agent.Working}, previous)
		before := *r
		r.Set(agent.Status{State: agent.Idle, LastTurn: agent.Completed}, stop)
		noteStop(r, &before, 1, stop)
		return records.Write
	}))
	return store
}

func TestWhichChildIsTakenForAStopHook(t *testing.T) {
	for name, c := range map[string]struct {
		previous, stop, now time.Duration // after the child's start
		want                string
	}{
		"just before our hook":           {-time.Minute, time.Second, time.Minute, "working"},
		"just after our hook":            {-time.Minute, -time.Second, time.Minute, "working"},
		"a server from a tool call":      {time.Second / 2, time.Second, time.Minute, "idle completed"},
		"a brief command after the turn": {-time.Minute, -time.Second, briefChild / 2, "idle completed"},
		"long before the turn ended":     {-time.Minute, time.Minute, time.Minute, "idle completed"},
		"an editor after the turn":       {-2 * time.Minute, -time.Minute, 0, "idle completed"},
		"one that runs over the limit":   {-time.Minute, 0, time.Hour, "idle completed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := fixture.NewHome(t)
			s := h.Start("qwen", ".")
			startChild(h, s)
			table := process.NewTable()
			started := table.StartedAt(scan.Children(table, s.PID, time.Time{})[0])
			observer := Observer{Store: stopAt(t, h, s, started.Add(c.previous), started.Add(c.stop))}
			found, err := observer.Observe(t.Context(), &reconcile.View{Processes: table, Now: started.Add(c.now)})
			fixture.Must(t, err)
			if got := fixture.Words(found[0].Status); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestATurnIsOverWhenTheUsersStopHookIs(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("qwen", h.Repo("app", "acme/app"))
	stop := func() func() {
		s.Hook("qwen", "UserPromptSubmit", "{}")
		prompted := time.Now()
		fixture.Eventually(t, "the clock has moved on", func() bool { return time.Since(prompted) > 2*scan.StartGrain })
		end := startChild(h, s)
		s.Hook("qwen", "Stop", "{}")
		stopped := time.Now()
		fixture.Eventually(t, "the child is no brief one", func() bool { return time.Since(stopped) > briefChild })
		return end
	}
	end := stop()
	shows(t, h, "working")
	end()
	shows(t, h, "idle completed")

	stop()
	s.Hook("qwen", "Notification", `{"notification_type": "idle_prompt"}`)
	shows(t, h, "idle completed")
}

func TestOurOwnHookHoldsNoTurn(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("qwen", h.Repo("app", "acme/app"))
	binary := fixture.Quote(fixture.Binary(t))
	s.Do("sh -c " + fixture.Quote(binary+" hook qwen Stop; "+binary+" who --json >../seen; :"))
	if seen := h.Read("seen"); !strings.Contains(seen, `"completed"`) {
		t.Errorf("while our hook ran, who said %s", seen)
	}
}

func TestAHeadlessRunWithNoPromptEventIsWorking(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	h.Start("droid", h.Repo("app", "acme/app"), "exec").Hook("droid", "SessionStart", "{}")
	shows(t, h, "working")
}

func TestToolsWhoseStopHookCanResumeATurn(t *testing.T) {
	for tool, c := range map[string]struct{ program, stop string }{
		"cursor": {"cursor-agent", "stop"}, "droid": {"droid", "Stop"}, "goose": {"goose", "Stop"}, "pool": {"pool", "Stop"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			h := fixture.NewHome(t)
			h.Start(c.program, h.Repo("app", "acme/app")).Hook(tool, c.stop, "{}")
			entries, err := records.Open(h.Env.StateDir(), agent.Hooks).List(tool)
			fixture.Must(t, err)
			if len(entries) != 1 || entries[0].Turn.Stop.After.IsZero() {
				t.Errorf("the user's hooks will not be looked for: %s", fixture.JSON(t, entries))
			}
		})
	}
}

func TestPoolsideWorksAgainAfterAStopHookResumesItsTurn(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("pool", h.Repo("app", "acme/app"))
	for _, event := range []string{"UserPromptSubmit", "Stop", "PreToolUse"} {
		s.Hook("pool", event, "{}")
	}
	shows(t, h, "working")
}
