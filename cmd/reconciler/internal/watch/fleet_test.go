package watch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// remoteRows are a host's agents in order of urgency. Some are subagents, and some are limited.
func remoteRows(random *rand.Rand, host string, now time.Time) (rows []agent.Agent) {
	id := func(i int) agent.ID { return agent.NewID("pi", fmt.Sprint(i)) }
	for i := range random.IntN(8) {
		a := agent.Agent{
			ID: id(i), Host: host, Tool: "pi", Source: agent.Fleet.Name, Status: agent.Status{State: agent.States()[random.IntN(3)]},
			Since: now.Add(-time.Duration(random.IntN(4)) * time.Hour), Details: agent.Details{Name: fmt.Sprint(host, "-", i)},
		}
		if i > 0 && random.IntN(3) == 0 {
			a.Parent = id(random.IntN(i))
		}
		if random.IntN(8) == 0 {
			a.LimitedUntil = now.Add(time.Duration(1+random.IntN(5)) * time.Hour)
		}
		rows = append(rows, a)
	}
	agent.SortByUrgency(rows)
	reconcile.Label(rows)
	return rows
}

func TestTheSelectionStaysOnItsAgentAsAFleetChanges(t *testing.T) {
	random, now := rand.New(rand.NewPCG(7, 8)), time.Now()
	m, fleet := newTestModel(t), map[string][]agent.Agent{}
	m.clock, m.send = func() time.Time { return now }, func(tea.Msg) {}
	m.Update(tea.WindowSizeMsg{Width: 90, Height: 20})
	updates := func(yield func(reconcile.Update) bool) {
		for step := range 300 {
			host := string(rune('a' + random.IntN(8)))
			if step%3 > 0 { // else it only settles
				fleet[host] = remoteRows(random, host, now)
			}
			was, _ := m.list.selection()
			all := slices.Concat(slices.Collect(maps.Values(fleet))...)
			agent.SortByUrgency(all)
			yield(reconcile.Update{First: step == 0, Snapshot: reconcile.Snapshot{Agents: all}})
			checkSelection(t, m, was)
			if step%50 == 49 {
				m.list.search([]string{"", "idle"}[step/50%2])
			}
			m.list.move(random.IntN(21) - 10)
			m.Update(tick{})
		}
	}
	feed(updates, reconcile.Filter{}, func(msg tea.Msg) { m.Update(msg) })
	if len(m.list.agents) == 0 {
		t.Error("no host is listed")
	}
}

func checkSelection(t *testing.T, m *model, was agent.Agent) {
	t.Helper()
	selected, hasRows := m.list.selection()
	if slices.ContainsFunc(m.list.rows, func(row view.Row) bool { return row.Key() == was.Key() }) && selected.Key() != was.Key() {
		t.Fatalf("the selection moved from %s to %s", was.Name, selected.Name)
	}
	frame := ansi.Strip(m.frame)
	_, rest, _ := strings.Cut(frame, cursor)
	if line, _, _ := strings.Cut(rest, "\n"); hasRows && !strings.Contains(line, selected.Name) {
		t.Fatalf("%s is not at the cursor:\n%s", selected.Name, frame)
	}
}
