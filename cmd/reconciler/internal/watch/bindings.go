package watch

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/reconcile/agent"
)

// keyPress is a key, with what the keys before it mean for it.
type keyPress struct {
	key string
	// guarded means that the request on screen is too new to be answered.
	guarded bool
	// interrupting is the agent that a second x would interrupt.
	interrupting agent.Key
	stopping     stopping
}

// binding declares a key once, for what it does, the footer and the help. The keys of the actions on an
// agent are in [view.Actions].
type binding struct {
	keys []string
	// label stands for the keys in the help, if it is set.
	label, section, help string
	// hint is its entry in the footer, which has it while hinted is nil or holds.
	hint   string
	hinted func(*model) bool
	// everywhere makes it work on the other tab too.
	everywhere bool
	run        func(*model, keyPress) tea.Cmd
}

// The sections of the help.
const (
	moveSection   = "Move"
	answerSection = "Answer"
	actSection    = "Act"
	lookSection   = "Look"
)

// changing makes a binding's run from a function that only changes the model.
func changing(change func(m *model, key string)) func(*model, keyPress) tea.Cmd {
	return func(m *model, press keyPress) tea.Cmd {
		change(m, press.key)
		return nil
	}
}

// onSelected makes a binding's run from a function that needs an agent.
func onSelected(run func(*model, agent.Agent, keyPress) tea.Cmd) func(*model, keyPress) tea.Cmd {
	return func(m *model, press keyPress) tea.Cmd {
		a, selected := m.list.selection()
		if !selected {
			return nil
		}
		return run(m, a, press)
	}
}

// bindings returns the keys in the footer's order, of which a narrow screen drops the last.
func bindings() []binding {
	keys := strings.Fields
	move := changing((*model).move)
	answer := onSelected(func(m *model, a agent.Agent, press keyPress) tea.Cmd {
		return m.pressToAnswer(a, press.key, press.guarded)
	})
	return []binding{
		{keys: keys("up down j k ctrl+n ctrl+p"), label: "↑↓ j k", section: moveSection, help: "select", run: move},
		{keys: keys("g G home end"), label: "g G", section: moveSection, help: "first, last", run: move},
		{keys: keys("pgup pgdown ctrl+u ctrl+d"), label: "pgup pgdn", section: moveSection, help: "half a screen", run: move},

		{keys: keys("y"), section: answerSection, help: "approve this once", run: answer},
		{keys: keys("n"), section: answerSection, help: "deny, with a message", run: answer},
		{keys: keys("1 2 3 4 5 6 7 8 9"), label: "1-9", section: answerSection, help: "choose", run: answer},
		{keys: keys("a"), section: answerSection, help: "type an answer", run: answer},
		{keys: keys("]"), section: answerSection, help: "next request", run: changing((*model).nextRequest)},
		{keys: keys("N"), section: actSection, help: "start a new agent", run: (*model).askToStart},
		{keys: keys("P"), section: lookSection, help: "processes and ports", run: (*model).showProcesses},
		{keys: keys("M"), section: actSection, help: "mute all for an hour", run: func(m *model, _ keyPress) tea.Cmd { return m.toggleMuteAll() }},

		{
			keys: keys("D"), section: lookSection, help: "open the diff", hint: "D diff", hinted: (*model).hasDiff,
			run: onSelected(func(m *model, a agent.Agent, _ keyPress) tea.Cmd { return m.openDiff(a) }),
		},
		{
			keys: keys("left right h l"), label: "←→ h l", section: lookSection, help: "turn the page",
			hint: "←→ page", hinted: func(m *model) bool { return m.pane.drawn }, run: changing((*model).turnPage),
		},
		{keys: keys("w"), section: lookSection, help: "why this state", run: changing((*model).turnPage)},
		{keys: keys("J K shift+down shift+up"), label: "J K", section: lookSection, help: "scroll the details", run: changing((*model).scrollPane)},
		{
			keys: keys("z"), section: lookSection, help: "zoom the details", hint: "z zoom", hinted: func(m *model) bool { return !m.pane.zoomed },
			run: changing(func(m *model, _ string) { m.pane.zoomed = !m.pane.zoomed }),
		},
		{
			keys: keys("d"), section: lookSection, help: "details on or off",
			run: changing(func(m *model, _ string) { m.pane.hidden, m.pane.zoomed = !m.pane.hidden, false }),
		},
		{keys: keys("r"), section: lookSection, help: "refresh", run: changing(func(m *model, _ string) { m.polls.refreshes++ })},

		{keys: keys("/"), section: moveSection, help: "filter", hint: "/ filter", run: changing(func(m *model, _ string) {
			m.pane.zoomed = false
			m.openInput(filterInput, agent.Agent{})
		})},
		{
			keys: keys("c"), section: lookSection, help: "read the conversation", hint: "c conversation",
			run: onSelected(func(m *model, a agent.Agent, _ keyPress) tea.Cmd {
				m.openConversation(a)
				return nil
			}),
		},
		{
			keys: keys("f"), section: moveSection, help: "search every session", hint: "f search",
			run: changing(func(m *model, _ string) { m.openInput(searchInput, agent.Agent{}) }),
		},
		{keys: keys("esc"), section: moveSection, help: "back, or clear the filter", run: changing(func(m *model, _ string) { m.goBack() })},
		{
			keys: keys("tab shift+tab"), label: "tab", section: moveSection, help: "integrations", hint: "tab integrations", everywhere: true,
			run: func(m *model, _ keyPress) tea.Cmd { return m.showTools(!m.onTools) },
		},
		{
			keys: keys("?"), section: moveSection, help: "this help", everywhere: true,
			run: changing(func(m *model, _ string) { m.showHelp, m.helpTop = true, 0 }),
		},
		{keys: keys("q"), section: moveSection, help: "quit", hint: "q quit", everywhere: true, run: func(*model, keyPress) tea.Cmd { return tea.Quit }},
	}
}
