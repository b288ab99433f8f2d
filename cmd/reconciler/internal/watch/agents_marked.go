package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

const noneMarked = "No marked row is shown and unchanged. Esc clears the marks."

// markedBindings are the keys that act on the marked agents. The keys of other actions do nothing while there are marks.
func (m *model) markedBindings() []binding {
	rows, _ := markedRows(m.list.marks, m.list.rows, identifyAgent)
	muteOrNot := app.Unmute
	if slices.ContainsFunc(rows, func(r view.Row) bool { return r.Offers(app.Mute, nil) }) {
		muteOrNot = app.Mute
	}
	var bindings []binding
	for _, verb := range []app.Verb{app.Seen, muteOrNot, app.Stop, app.Resume, app.Interrupt, app.Send} {
		agents, whyNot := m.takers(verb, rows)
		action := view.ActionOf(verb)
		bindings = append(bindings, binding{
			keys: keys(action.Key), help: strings.ToLower(action.Title) + ": the marked", hint: when(whyNot == "", fmt.Sprint(verb, " ", len(agents))), whyNot: whyNot,
			run: func(keyPress) tea.Cmd { return m.actOnMarked(verb, agents) },
		})
	}
	single := keys("y n a 1 2 3 4 5 6 7 8 9")
	for _, action := range view.Actions() {
		if action.Verb != app.Jump {
			single = append(single, action.Key)
		}
	}
	return append(bindings, binding{keys: single, whyNot: "That is for one agent at a time. Esc clears the marks."})
}

// takers returns the agents that an action can be done to or, if there is none, the first one's reason.
func (m *model) takers(verb app.Verb, rows []view.Row) (agents []agent.Agent, whyNot string) {
	for i := range rows {
		reason := m.whyNot(verb, &rows[i])
		if reason == "" && verb == app.Interrupt && rows[i].State != agent.Working && !rows[i].NeedsPerson() {
			reason = "It is in no turn."
		}
		if reason == "" {
			agents = append(agents, *rows[i].Agent)
		} else if whyNot == "" {
			whyNot = rows[i].Label + ": " + reason
		}
	}
	if len(rows) == 0 {
		return nil, noneMarked
	}
	return agents, when(len(agents) == 0, whyNot)
}

// actOnMarked asks first, and names each agent, unless the action is easily undone.
func (m *model) actOnMarked(verb app.Verb, agents []agent.Agent) tea.Cmd {
	switch verb {
	case app.Stop:
		return m.askToStop(agents...)
	case app.Resume:
		m.askToResume(agents)
	case app.Interrupt:
		m.askForEach("Interrupt "+names(agents)+"?", app.Action{Verb: verb}, agents)
	case app.Send:
		m.askForPromptToAll(agents)
	default:
		m.list.marks = nil
		m.succeed(view.ActionOf(verb).Done + ": " + names(agents))
		return m.save(app.Action{Verb: verb}, agents...)
	}
	return nil
}

// askForPromptToAll keeps the prompt as a draft until every agent has it.
func (m *model) askForPromptToAll(agents []agent.Agent) {
	key := draftKey{purpose: promptInput}
	keep := func(text string) { m.drafts[key] = text }
	m.ask(field{
		label: "To " + names(agents) + ": ", initial: m.drafts[key], multiline: true, cancelled: keep,
		hints: []string{"enter go on", "esc later", "ctrl+j new line"},
		submit: func(text string) (tea.Cmd, error) {
			keep(text)
			if strings.TrimSpace(text) != "" {
				m.askForEach("Send this to "+names(agents)+"?", app.Action{Verb: app.Send, Text: text}, agents)
			}
			return nil, nil
		},
	})
}

// askForEach asks, and then does an action to each agent that is still as it was shown.
func (m *model) askForEach(question string, action app.Action, agents []agent.Agent) {
	d := &dialog{title: question, verb: string(action.Verb)}
	m.open(d)
	d.show(func(width int) []line {
		lines := agentLines(agents)
		if action.Text != "" {
			lines = stack(lines, quote(action.Text, prose, width))
		}
		return lines
	}, func() tea.Cmd { return m.doToEach(action, agents) })
}

func (m *model) doToEach(action app.Action, agents []agent.Agent) tea.Cmd {
	var unchanged []agent.Agent
	var errs []error
	for _, shown := range agents {
		a, err := m.listed(shown.Key())
		if err == nil && momentOf(a) == momentOf(shown) {
			unchanged = append(unchanged, a)
		} else {
			errs = append(errs, errors.New(shown.Label+" has changed, so it was left out"))
		}
	}
	from := m.caller()
	m.list.marks, m.notice = nil, faint("Waiting for "+names(agents)+"…")
	return background(func() (done []string, _ error) {
		for _, a := range unchanged {
			action.Agents = []agent.Agent{a}
			_, err := m.Backend.Do(m.ctx, from, action)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", a.Label, err))
				continue
			}
			done = append(done, a.Label)
		}
		return done, errors.Join(errs...)
	}, func(done []string, err error) tea.Cmd {
		if err == nil && action.Verb == app.Send {
			delete(m.drafts, draftKey{purpose: promptInput})
		}
		return m.report(doneText(action.Verb, done), err)
	})
}

// doneText says what an action was done to, if anything.
func doneText(verb app.Verb, labels []string) string {
	const most = 5
	if len(labels) > most {
		return view.ActionOf(verb).Done + ": " + table.Count(len(labels), "agent")
	}
	return when(len(labels) > 0, view.ActionOf(verb).Done+": "+strings.Join(labels, ", "))
}

// agentLines names agents in a dialog.
func agentLines(agents []agent.Agent) (lines []line) {
	for i := range agents {
		r := view.RowOf(&agents[i])
		lines = append(lines, line{
			{Text: " "}, sign(r.Badge), {Text: " " + r.Label, Style: bold}, {Text: "  " + r.Text, Style: table.ToneStyle(r.Tone)},
			faint("  " + joinWords(" in ", r.Tool, r.Place)),
		})
	}
	return lines
}
