package watch

import (
	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// askToSendChecks shows the prompt about an agent's failed checks, to be sent or copied.
func (m *model) askToSendChecks(a agent.Agent) {
	row := view.RowOf(&a)
	prompt, whyNot := row.Pull.Prompt, m.whyNot(app.Send, &row)
	d := &dialog{title: "Send " + a.Label + " its failed checks?", verb: "send"}
	d.keys = []binding{{keys: keys("c"), help: "copy the prompt", hint: "copy", run: func(keyPress) tea.Cmd { return m.copy(prompt) }}}
	m.open(d)
	send := func() tea.Cmd {
		from := m.caller()
		return m.inBackground("Sending…", func() (string, error) {
			outcome, err := m.Backend.Do(m.ctx, from, app.Action{Verb: app.SendChecks, Agents: []agent.Agent{a}, Text: prompt})
			return when(err == nil, joinWords("; ", view.ActionOf(app.SendChecks).Done+": "+a.Label, outcome.Note)), err
		})
	}
	if whyNot != "" {
		d.title, send = "The failed checks of "+a.Label+" cannot be sent from here. "+whyNot, nil
	}
	d.show(func(width int) []line { return paragraph(prompt, table.Plain, width) }, send)
}
