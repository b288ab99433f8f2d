package table

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
)

func anHour(branch string) history.Report {
	start := time.Date(2026, 1, 2, 9, 0, 0, 0, time.UTC)
	between := func(from, to time.Duration) history.Period {
		return history.Period{Start: start.Add(from), End: start.Add(to)}
	}
	const m = time.Minute
	times := history.Times{Working: history.Seconds(20 * m), Waiting: history.Seconds(time.Second)}
	return history.Report{
		Until: start.Add(time.Hour), Gaps: []history.Period{between(20*m, 30*m)},
		Repos: []history.Total{{Repo: "acme/app", Agents: 1, Times: times}},
		Agents: []history.Timeline{{
			ID: "949c7c62d1e0aa41", Tool: "claude", Worktree: agent.Worktree{Repo: "acme/app", Branch: branch}, Times: times,
			Spans: []history.Span{
				{Status: agent.Status{State: agent.Working}, Period: between(0, 10*m)},
				{Status: agent.Status{State: agent.NeedsInput}, Period: between(10*m, 10*m+time.Second)},
				{Status: agent.Status{State: agent.Working}, Period: between(10*m+time.Second, 20*m)},
				{Status: agent.Status{State: agent.Idle}, Period: between(30*m, 45*m)},
			},
		}},
	}
}

func TestABarShowsEvenAShortWait(t *testing.T) {
	want := `ID        TOOL    REPO      BRANCH  WORKING  WAITING  09:00                                                    now
949c7c62  claude  acme/app  main    20m      1s       ██████████!█████████··········───────────────
█ working  ! waiting for you  ─ at rest or unknown  · not recorded

REPO      AGENTS  WORKING  WAITING FOR YOU
acme/app  1       20m      1s
`
	if got := (Screen{Path: strings.Clone}).History(anHour("main"), time.UTC); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestHistoryFitsTheScreenAndItsTextStaysText(t *testing.T) {
	for width := 50; width <= 200; width += 10 {
		text := Screen{Width: width, Path: strings.Clone}.History(anHour("\x1b[2J長い"+strings.Repeat("x", 90)), time.UTC)
		for line := range strings.Lines(text) {
			switch {
			case ansi.StringWidth(line) > width:
				t.Errorf("at %d columns: got %q, want a line that fits", width, line)
			case strings.Contains(line, "\x1b"):
				t.Errorf("at %d columns: got %q, want no escape sequence", width, line)
			}
		}
		if strings.Count(text, markWaiting) != 2 {
			t.Errorf("at %d columns, the wait is lost:\n%s", width, text)
		}
	}
}
