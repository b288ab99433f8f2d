package watch

import (
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// askToResume names the sessions first, since each opens a terminal.
func (m *model) askToResume(sessions []agent.Agent) {
	d := &dialog{title: "Resume " + table.Count(len(sessions), "session") + "?", verb: "resume"}
	m.open(d)
	d.show(func(int) []line { return agentLines(sessions) }, func() tea.Cmd {
		m.clearMarks()
		return m.resume(sessions, false)
	})
}

// resume opens sessions again. Unless remake is set, it then asks about those whose worktree was removed.
func (m *model) resume(sessions []agent.Agent, remake bool) tea.Cmd {
	from, how := m.caller(), app.Resumption{Remake: func(agent.Agent) bool { return remake }}
	m.notice = faint("Resuming " + names(sessions) + "…")
	run := func() ([]app.Resumed, error) { return m.Backend.Resume(m.ctx, from, sessions, how), nil }
	return background(run, func(results []app.Resumed, _ error) tea.Cmd {
		var done []string
		var removed []agent.Agent
		var errs []error
		note := ""
		for i, result := range results {
			switch {
			case errors.Is(result.Err, app.ErrWorktreeRemoved) && m.input == nil && len(m.opened) == 0:
				removed = append(removed, sessions[i])
			case result.Err != nil:
				errs = append(errs, fmt.Errorf("%s: %w", result.Label, result.Err))
			default:
				done = append(done, result.Label)
			}
			if len(result.Notes) > 0 {
				note = result.Label + ": " + result.Notes[0]
			}
		}
		if len(removed) > 0 {
			m.askToRemake(removed)
		}
		return m.report(joinWords("; ", doneText(app.Resume, done), note), errors.Join(errs...))
	})
}

func (m *model) askToRemake(sessions []agent.Agent) {
	d := &dialog{title: "The worktree was removed, but its branch remains. Make it again?", verb: "make and resume"}
	m.interject(d)
	d.show(func(int) []line { return agentLines(sessions) }, func() tea.Cmd { return m.resume(sessions, true) })
}
