package watch

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestEveryViewFillsAScreenOfAnySizeExactly(t *testing.T) {
	fixture.Slow(t)
	now, long := time.Now(), strings.Repeat("長い\t\x1b[2J👩‍💻é", 20)
	var agents []agent.Agent
	for i, state := range agent.States() {
		agents = append(agents, agent.Agent{
			ID: agent.NewID("bot", string(state)), Parent: agent.NewID("bot", "idle"), Tool: "a-tool-with-a-long-name", Status: agent.Status{State: state},
			Since: now.Add(-time.Duration(i*i*i) * 23 * time.Hour), Details: agent.Details{PR: i}, Worktree: agent.Worktree{Path: "/" + long, Branch: long},
		})
	}
	snapshot := reconcile.Snapshot{Agents: agents, Errors: []reconcile.SourceError{{Source: long, Error: long}}}
	for name, prepare := range map[string]func(*model){
		"agents": func(*model) {},
		"help":   func(m *model) { m.showHelp = true },
		"typing": func(m *model) { m.typing, m.list.query = true, long },
		"notice": func(m *model) { m.notice.Text = long },
		"tools": func(m *model) {
			m.onTools, m.tools.all = true, []Integration{{Tool: "pi", Drifted: true, Detail: long}}
		},
		"diff": func(m *model) { m.onTools, m.tools.plan = true, &toolPlanned{diff: "+" + long + "\r\n-\n"} },
	} {
		m := newModel(t.Context(), Options{Screen: table.Screen{Colour: true, Path: strings.TrimSpace}})
		m.handle(updateMsg{reconcile.Update{Snapshot: snapshot}, agents})
		prepare(m)
		for _, width := range []int{0, 1, 2, 3, 7, 12, 29, 30, 31, 55, 95, 96, 97, 300} {
			for _, height := range []int{0, 1, 2, 3, 4, 5, 8, 13, 40} {
				m.handle(tea.WindowSizeMsg{Width: width, Height: height})
				lines := m.screen(now)
				if len(lines) != height {
					t.Fatalf("%s at %dx%d: %d lines", name, width, height, len(lines))
				}
				for _, line := range lines {
					switch {
					case ansi.StringWidth(line) != width:
						t.Fatalf("want ansi.StringWidth(line) == width; %s at %dx%d: %q", name, width, height, line)
					case strings.Contains(line, "\x1b[2J"):
						t.Fatalf(`want !Contains(line, "\x1b[2J"); %s at %dx%d: %q`, name, width, height, line)
					case strings.ContainsAny(line, "\t\r\n"):
						t.Fatalf(`want !ContainsAny(line, "\t\r\n"); %s at %dx%d: %q`, name, width, height, line)
					}
				}
			}
		}
	}
}

func TestAnUnreachableHostIsNamed(t *testing.T) {
	m := newModel(t.Context(), Options{})
	m.handle(tea.WindowSizeMsg{Width: 80, Height: 24})
	hosts := []reconcile.Host{{Name: "here", State: reconcile.Live}, {Name: "attic", State: reconcile.Unreachable}}
	m.handle(updateMsg{Update: reconcile.Update{Snapshot: reconcile.Snapshot{Hosts: hosts}}})
	if screen := m.View().Content; !strings.Contains(screen, "! unreachable: attic ") {
		t.Errorf("got:\n%s", screen)
	}
}

func TestAPassThatChangesNothingIsNotDrawn(t *testing.T) {
	states, drawn := []agent.State{agent.Idle, agent.Idle, agent.Idle, agent.Working, agent.Working}, 0
	feed(func(yield func(reconcile.Update) bool) {
		for _, state := range states {
			a := agent.Agent{Status: agent.Status{State: state}}
			yield(reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: time.Now(), Agents: []agent.Agent{a}}})
		}
	}, reconcile.Filter{}, func(tea.Msg) { drawn++ })
	if drawn != 2 {
		t.Errorf("%d of %d passes were drawn", drawn, len(states))
	}
}
