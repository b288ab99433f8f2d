package table

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func sample() []agent.Agent {
	app := agent.Worktree{Path: "/src/app-612", Repo: "acme/app", Branch: "eng-612"}
	long := agent.Worktree{Path: "/src/" + strings.Repeat("深い/", 20) + "end", Repo: "acme/日本語", Branch: strings.Repeat("branch-", 12)}
	agents := []agent.Agent{
		{ID: "cccccccc0", Tool: "pi", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, Parent: "aaaaaaaa0", Worktree: app},
		{ID: "bbbbbbbb0", Tool: "codex", Status: agent.Status{State: agent.Working}, Since: now.Add(-61 * time.Minute), Worktree: long},
		{ID: "aaaaaaaa0", Tool: "claude", Status: agent.Status{State: agent.Idle}, Since: now.Add(-5 * time.Second), Worktree: app, Terminal: agent.Terminal{TTY: "pts/4", Tmux: "%3"}},
	}
	reconcile.Label(agents)
	return agents
}

func unchanged(path string) string { return path }

func TestAFamilyStandsWhereItsMostUrgentMemberWould(t *testing.T) {
	want := `ID        NAME                          TOOL    STATE     FOR    REPO         BRANCH          TERMINAL
aaaaaaaa  eng-612                       claude  idle      5s     acme/app     eng-612         pts/4 %3
cccccccc  └ eng-612-cccc                pi      question         acme/app     eng-612
bbbbbbbb  branch-branch-branch-b…anch-  codex   working   1h01m  acme/日本語  branch-branch…
`
	if got := (Screen{Width: 102, Path: unchanged}).Agents(sample(), now, false); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheTableFitsAnyWidth(t *testing.T) {
	for width := 30; width < 250; width++ {
		for _, long := range []bool{false, true} {
			text := Screen{Width: width, Colour: true, Path: unchanged}.Agents(sample(), now, long)
			for line := range strings.Lines(text) {
				if ansi.StringWidth(line) > width {
					t.Fatalf("at %d columns:\n%s", width, text)
				}
			}
			if !strings.Contains(text, "\x1b[1;33mquestion") {
				t.Fatalf("at %d columns the question does not stand out:\n%s", width, text)
			}
		}
	}
}
