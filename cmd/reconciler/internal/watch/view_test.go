package watch

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/enrich/search"
)

// newTestModel has control on. It starts no poll unless Update is called.
func newTestModel(t *testing.T) *model {
	cfg := &config.Config{}
	cfg.Control.Enabled = true
	return newModel(t.Context(), Options{Screen: table.Screen{Colour: true, Path: strings.TrimSpace}, Backend: app.New(cfg, "test")})
}

// text draws a frame, and returns it without its colours.
func (m *model) text() string { return ansi.Strip(strings.Join(m.draw(), "\n")) }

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
	ask := func(request control.Request) func(*model) {
		return func(m *model) {
			m.handle(peeked{momentOf(agents[0]), control.Peek{Title: long, Request: &request, Can: []control.Action{control.ActionAnswer}}})
			m.list.selectFirst(func(a *agent.Agent) bool { return a.ID == agents[0].ID })
		}
	}
	for name, prepare := range map[string]func(*model){
		"agents":  func(*model) {},
		"request": ask(control.Request{ID: "r", Tool: long, Text: long + "\n" + long}),
		"question": ask(control.Request{ID: "r", Kind: control.KindQuestion, Questions: []control.Question{
			{Text: long, Choices: []string{long}, Notes: []string{long}, Multiple: true},
		}}),
		"screen": func(m *model) {
			a, _ := m.list.selection()
			m.screen, m.pane.page = screenMsg{a.Key(), screenLines("\x1b[31m" + strings.Repeat("長い", 200) + "\x1b[m")}, screenPage
		},
		"marked": func(m *model) { m.handle(tea.KeyPressMsg{Code: 'V', Text: "V"}); m.list.sortOn("NAME") },
		"sessions": func(m *model) {
			m.tab, m.sessions.typed = sessionsIndex, long
			m.sessions.result.found = []app.Found{{Label: long, Agent: agents[0], Matches: []search.Match{{Text: long}}}}
		},
		"worktrees": func(m *model) {
			t := newWorktreesTab()
			t.result.Worktrees = []*checkouts.Assessment{{Checkout: checkouts.Checkout{Path: "/" + long, Branch: long}, Keep: long}}
			m.open(t)
		},
		"usage": func(m *model) {
			t := &usageTab{}
			t.cost = costMsg{tab: t, report: &usagereport.Report{UnpricedModels: []string{long}}}
			m.open(t)
		},
		"processes": func(m *model) {
			m.processes.Ended = []*proctree.Group{{Label: long, Processes: []proctree.Process{{Name: long}}}}
			m.openProcesses()
		},
		"zoomed": func(m *model) { m.pane.zoomed, m.pane.page = true, whyPage },
		"help":   func(m *model) { m.open(&helpPanel{about: agentsTab{}}) },
		"typing": func(m *model) { m.askForPrompt(agents[0]); m.insert(long + "\n" + long) },
		"notice": func(m *model) { m.notice.Text = long },
		"tools": func(m *model) {
			m.open(&toolsPanel{all: []integration{{Tool: "pi", Drifted: true, Detail: long}}})
		},
		"diff": func(m *model) {
			m.open(&dialog{title: long, body: func(width int) []line { return diffLines("+"+long+"\r\n-\n", width) }})
		},
	} {
		m := newTestModel(t)
		m.handle(newUpdateMsg(reconcile.Update{Snapshot: snapshot}, reconcile.Filter{}))
		prepare(m)
		for _, width := range []int{0, 1, 2, 3, 7, 12, 29, 30, 31, 59, 60, 99, 100, 120, 300} {
			for _, height := range []int{0, 1, 2, 3, 4, 5, 8, 13, 40} {
				m.handle(tea.WindowSizeMsg{Width: width, Height: height})
				lines := m.draw()
				if len(lines) != height {
					t.Fatalf("%s at %dx%d: %d lines", name, width, height, len(lines))
				}
				for _, line := range lines {
					switch {
					case ansi.StringWidth(line) != width:
						t.Fatalf("%s at %dx%d: got %q, want a line of exactly that width", name, width, height, line)
					case strings.Contains(line, "\x1b[2J"):
						t.Fatalf("%s at %dx%d: got %q, want no sequence that clears the screen", name, width, height, line)
					case strings.ContainsAny(line, "\t\r\n"):
						t.Fatalf("%s at %dx%d: got %q, want no tab or line break", name, width, height, line)
					}
				}
			}
		}
	}
}

func TestAnUnreachableHostIsNamed(t *testing.T) {
	m := newTestModel(t)
	m.handle(tea.WindowSizeMsg{Width: 80, Height: 24})
	hosts := []reconcile.Host{{Name: "here", State: reconcile.Live}, {Name: "attic", State: reconcile.Unreachable}}
	m.handle(newUpdateMsg(reconcile.Update{Snapshot: reconcile.Snapshot{Hosts: hosts}}, reconcile.Filter{}))
	if screen := m.text(); !strings.Contains(screen, "! unreachable: attic ") {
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

func TestAStaleRowDoesNotShowItsStateAsCurrent(t *testing.T) {
	m := newTestModel(t)
	m.handle(tea.WindowSizeMsg{Width: 80, Height: 24})
	a := agent.Agent{ID: agent.NewID("bot", "a"), Tool: "bot", Status: agent.Status{State: agent.Working}, Stale: true}
	m.handle(newUpdateMsg(reconcile.Update{Snapshot: reconcile.Snapshot{Agents: []agent.Agent{a}}}, reconcile.Filter{}))
	fixture.WantIn(t, m.text(), cursor+"? bot", "stale", "last seen working; its source cannot be read now")
}

func TestContextCostTasksLimitsAndQuota(t *testing.T) {
	now := time.Now()
	until := now.Add(time.Hour)
	agents := []agent.Agent{{ID: agent.NewID("bot", "a"), Tool: "bot"}, {ID: agent.NewID("bot", "b"), Tool: "bot"}}
	agents[0].Usage, agents[0].Tasks = agent.Usage{ContextTokens: 100_000, ContextPercent: new(50), CostUSD: 3.08}, agent.Tasks{Done: 2, Total: 5}
	agents[1].Usage, agents[1].LimitedUntil, agents[1].Since = agent.Usage{ContextTokens: 156_000}, until, now
	quotas := []agent.Quota{{Tool: "codex", WindowMinutes: 300, UsedPercent: 42, ResetsAt: until, SeenAt: now.Add(-time.Hour)}}
	m := newTestModel(t)
	m.handle(newUpdateMsg(reconcile.Update{Snapshot: reconcile.Snapshot{Agents: agents, Quotas: quotas}}, reconcile.Filter{}))
	for _, width := range []int{30, 50, 80, 160} {
		m.handle(tea.WindowSizeMsg{Width: width, Height: 30})
		fixture.WantIn(t, m.text(), "█████░░░░░ 50%", "2/5", "$3.08", "limited until", "codex 5h 42%")
	}
	fixture.WantIn(t, m.text(), "   100k", "   156k", "42% until "+agent.Clock(until, now)+" (1h00m ago)")
	if text := m.text(); strings.Contains(text, "$0") {
		t.Errorf("an unknown cost is shown as nothing spent:\n%s", text)
	}
}
