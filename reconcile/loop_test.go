package reconcile_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// story runs the loop on a fake clock, and returns its transitions as "ms from>to".
func story(t *testing.T, interval time.Duration, world func(ms int64) reconcile.Snapshot) (told []string) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		start := time.Now()
		loop := reconcile.Loop{Interval: interval, Pass: func(_ context.Context, now time.Time) reconcile.Snapshot {
			return world(now.Sub(start).Milliseconds())
		}}
		for update := range loop.Updates(ctx) {
			for _, tr := range update.Transitions {
				told = append(told, fmt.Sprintf("%d %s>%s", time.Since(start).Milliseconds(), tr.From, tr.To))
				if tr.ExitCode != nil {
					told = append(told, fmt.Sprint("exit ", *tr.ExitCode))
				}
			}
		}
	})
	return told
}

func showing(state agent.State) reconcile.Snapshot {
	return reconcile.Snapshot{Agents: []agent.Agent{{
		ID: "a", Source: "hooks", Status: agent.Status{State: state}, NativeIDs: []string{"p"},
	}}}
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlySettledStatesAreTransitions(t *testing.T) {
	expect(t, story(t, 100*time.Millisecond, func(ms int64) reconcile.Snapshot {
		switch {
		case ms >= 1000 && ms < 1400, ms >= 3000 && ms < 5000:
			return showing(agent.Idle)
		case ms >= 2000 && ms < 2200, ms >= 5000:
			return reconcile.Snapshot{}
		}
		return showing(agent.Working)
	}), "500 >working", "3500 working>idle", "5500 idle>gone")
}

func TestTheLoopLooksAgainWhenAStateIsDueToSettle(t *testing.T) {
	expect(t, story(t, time.Hour, func(int64) reconcile.Snapshot { return showing(agent.Idle) }), "500 >idle")
}

func TestTheLastTransitionCarriesTheExitCode(t *testing.T) {
	expect(t, story(t, 100*time.Millisecond, func(ms int64) reconcile.Snapshot {
		if ms < 1000 {
			return showing(agent.Working)
		}
		return reconcile.Snapshot{HowEnded: []agent.Agent{{Tool: showing(agent.Working).Agents[0].Tool, NativeIDs: []string{"p"}, ExitCode: new(3)}}}
	}), "500 >working", "1500 working>gone", "exit 3")
}

func TestTheLoopBacksOffWhileItLearnsNothing(t *testing.T) {
	var passes []int64
	story(t, 500*time.Millisecond, func(ms int64) reconcile.Snapshot {
		if passes = append(passes, ms); ms > 5000 {
			return reconcile.Snapshot{}
		}
		return reconcile.Snapshot{Errors: []reconcile.SourceError{{Source: "hooks"}}}
	})
	if want := []int64{0, 500, 1500, 3500, 7500, 8000, 8500}; !slices.Equal(passes[:len(want)], want) {
		t.Errorf("passes at %v, want %v", passes, want)
	}
}

func TestSinceIsTimedWhenTheSourceGivesNone(t *testing.T) {
	var tracker reconcile.Tracker
	start := agent.Stamp(time.Now())
	tracker.Update(showing(agent.Idle), start)
	if got := tracker.Update(showing(agent.Idle), start.Add(time.Minute)).Agents[0].Since; !got.Equal(start) {
		t.Errorf("since %v, want %v", got, start)
	}
}

func TestWhatHasLongHeldIsSettledAtOnce(t *testing.T) {
	snapshot := showing(agent.Idle)
	snapshot.Agents[0].Since = time.Now().Add(-time.Minute)
	if update := new(reconcile.Tracker).Update(snapshot, time.Now()); !update.First || len(update.Settled) != 1 || !update.Pending.IsZero() {
		t.Errorf("got %+v", update)
	}
}
