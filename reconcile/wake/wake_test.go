package wake

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// follow runs a loop that never polls, and returns the latest result of look.
func follow(t *testing.T, snapshot reconcile.Snapshot, look func() string) (await func(string)) {
	var latest atomic.Value
	loop := &reconcile.Loop{Interval: time.Hour}
	var seen string
	loop.Pass = func(context.Context, time.Time) reconcile.Snapshot {
		seen = look()
		return snapshot
	}
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for range Updates(t.Context(), loop, nil) {
			latest.Store(seen)
		}
	}()
	return func(want string) {
		t.Helper()
		fixture.Eventually(t, "a pass sees "+strconv.Quote(want), func() bool { return latest.Load() == want })
	}
}

func TestAChangeBringsAPassEvenInAFolderThatComesAndGoes(t *testing.T) {
	home := fixture.NewHome(t)
	read := reconcile.Verdict{Observation: &agent.Observation{Path: home.Path("tool/sessions/1.json")}, Ruling: reconcile.Listed}
	await := follow(t, reconcile.Snapshot{Folders: []string{home.Path("tool/sessions")}, Verdicts: []reconcile.Verdict{read}}, func() string {
		text, _ := os.ReadFile(home.Path("tool/sessions/1.json"))
		return string(text)
	})
	for range 3 {
		await("")
		for _, text := range []string{"made", "rewritten"} {
			home.Write("tool/sessions/1.json", text)
			await(text)
		}
		fixture.Must(t, os.RemoveAll(home.Path("tool")))
	}
}

func TestAnExitBringsAPass(t *testing.T) {
	standIn := fixture.NewHome(t).Start("agent", ".")
	var killed atomic.Bool
	row := agent.Agent{PIDs: []int{standIn.PID}}
	await := follow(t, reconcile.Snapshot{Agents: []agent.Agent{row}}, func() string { return fmt.Sprint(killed.Load()) })
	await("false")
	killed.Store(true)
	standIn.Kill()
	await("true")
}

func TestAStormOfEventsIsCoalesced(t *testing.T) {
	const storm = 20 * time.Second
	for took, spacing := range map[time.Duration]time.Duration{time.Millisecond: minSpacing, 20 * time.Millisecond: 100 * time.Millisecond, time.Second: maxSpacing} {
		synctest.Test(t, func(t *testing.T) {
			p := newPacer()
			p.took.Store(int64(took))
			go p.run(t.Context(), nil)
			passes := 0
			for range storm / time.Millisecond {
				p.ask()
				if time.Sleep(time.Millisecond); len(p.wake) > 0 {
					p.passBegins()
					passes++
				}
			}
			if paced := int(storm / spacing); passes < paced*9/10 || passes > paced+2*burst {
				t.Errorf("passes that take %s: %d of them, want about %d", took, passes, paced)
			}
			time.Sleep(time.Minute)
			p.passBegins()
			asked := time.Now()
			p.ask()
			if <-p.wake; time.Since(asked) != debounce {
				t.Errorf("after the storm, an event waited %s", time.Since(asked))
			}
		})
	}
}
