package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// showProcesses says what the selected agent runs, and what ended agents have left.
func (m *model) showProcesses(keyPress) tea.Cmd {
	a, _ := m.list.selection()
	return m.inBackground("Reading processes…", func() (string, error) {
		found, err := m.Backend.Processes(m.Backend.Snapshot(m.ctx, app.Query{}), reconcile.Filter{})
		var lines []string
		for _, g := range found.Agents {
			if g.ID == a.ID && !view.IsRemote(&a) && len(g.Processes) > 0 {
				lines = append(lines, fmt.Sprintf("%s: %s, %.0f%% CPU: %s", g.Label, view.Bytes(g.MemoryBytes), g.CPUPercent, view.Processes(g.Processes)))
			}
		}
		if len(found.Leftovers) > 0 {
			lines = append(lines, "Left by ended agents: "+view.Processes(found.Leftovers)+". `reconciler stop --leftovers` ends them.")
		}
		return cmp.Or(strings.Join(lines, "\n"), "No process of its own runs here."), err
	})
}

// askToResume offers the selected agent, if it has ended.
func (m *model) askToResume(keyPress) tea.Cmd {
	m.ask(field{label: "Resume: ", hints: []string{"enter resume it, or all lost", "esc cancel"}, submit: func(text string) (tea.Cmd, error) {
		return m.resume(strings.TrimSpace(text)), nil
	}})
	if a, _ := m.list.selection(); slices.Contains(view.RowOf(&a).Actions, app.Resume) {
		m.input.before = a.ID.Short()
	}
	snapshot := m.latest.Snapshot
	return m.inBackground("", func() (string, error) {
		var lines []string
		for i, rows := range [][]agent.Agent{snapshot.Lost, m.Backend.Stopped(snapshot)} {
			var labels []string
			for _, a := range rows {
				labels = append(labels, a.Label)
			}
			if len(labels) > 0 {
				lines = append(lines, [...]string{"Lost: ", "Stopped: "}[i]+strings.Join(labels, ", "))
			}
		}
		return strings.Join(lines, "\n"), nil
	})
}

// resume opens the session that a word means or, with no word, all that are lost.
func (m *model) resume(word string) tea.Cmd {
	from, action := m.caller(), app.Action{Verb: app.Resume}
	if word == "" && len(m.latest.Lost) == 0 {
		m.say("No session is lost.")
		return nil
	}
	return m.inBackground("Resuming…", func() (string, error) {
		if word != "" {
			a, err := m.Backend.FindResumable(m.ctx, m.Backend.Snapshot(m.ctx, app.Query{}), word)
			if err != nil {
				return "", err
			}
			action.Agents = []agent.Agent{a}
		}
		outcome, err := m.Backend.Do(m.ctx, from, action)
		return joinWords("; ", view.ActionOf(app.Resume).Done, outcome.Note), err
	})
}
