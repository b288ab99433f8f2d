package watch

import (
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// keyPress is a key, with what the keys before it mean for it.
type keyPress struct {
	key string
	// guarded means that the request on screen is too new to be answered.
	guarded bool
	// interrupting is the agent that a second x would interrupt.
	interrupting agent.Key
}

// binding declares a key once, for what it does, the footer and the help.
type binding struct {
	keys []string
	// label stands for the keys, if it is set. Otherwise the footer has the first key, and the help has all.
	label string
	// section is its heading in the help, by default [actSection]. With no help it is not listed there.
	section, help string
	// hint is its word in the footer, which drops the last hints if it is narrow. With none it is not there.
	hint string
	// whyNot says why it cannot be used now. The key then only says that, and so does the footer if it has a hint.
	whyNot string
	run    func(keyPress) tea.Cmd
}

// The sections of the help.
const (
	moveSection   = "Move"
	answerSection = "Answer"
	actSection    = "Act"
	lookSection   = "Look"
)

func keys(names string) []string { return strings.Fields(names) }

// do makes a binding's run from a function that only changes the model.
func do(change func()) func(keyPress) tea.Cmd {
	return withKey(func(string) { change() })
}

// withKey is [do] for a function that has several keys.
func withKey(change func(key string)) func(keyPress) tea.Cmd {
	return func(press keyPress) tea.Cmd {
		change(press.key)
		return nil
	}
}

// when returns a hint or a reason if a condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// bindings returns every key of a panel. Of two with the same key, the first counts.
func (m *model) bindings(p panel) []binding {
	move := withKey(func(key string) { p.move(m, m.distance(key)) })
	all := append(p.bindings(m),
		binding{keys: keys("up down j k ctrl+n ctrl+p"), label: "↑↓ j k", section: moveSection, help: "up, down", run: move},
		binding{keys: keys("g G home end"), label: "g G", section: moveSection, help: "first, last", run: move},
		binding{keys: keys("pgup pgdown ctrl+u ctrl+d"), label: "pgup pgdn", section: moveSection, help: "half a screen", run: move},
		binding{keys: keys("r"), section: lookSection, help: "refresh", run: do(func() { m.polls.refreshes++ })},
		binding{keys: keys("?"), section: moveSection, help: "this help", run: do(func() { m.open(&helpPanel{about: p}) })},
	)
	if m.isOpen(p) {
		return append(all, binding{keys: keys("esc q"), section: moveSection, help: "back", hint: "back", run: do(func() { m.close(p) })})
	}
	return append(all, m.tabBindings()...)
}

// tabBindings are the keys that every tab has.
func (m *model) tabBindings() []binding {
	return []binding{
		{
			keys: keys("A"), help: "resume all that are lost", whyNot: when(len(m.latest.Lost) == 0, "No session is lost."),
			run: do(func() { m.askToResume(m.latest.Lost) }),
		},
		{keys: keys("N"), help: "start a new agent", hint: "new", run: m.askToStart},
		{keys: keys("f"), section: lookSection, help: "search every session", run: do(func() { m.sessions.askToSearch(m) })},
		{keys: keys("P"), section: lookSection, help: "memory, ports and leftovers", run: do(m.openProcesses)},
		{keys: keys("I"), help: "integrations: hooks on or off", run: func(keyPress) tea.Cmd { return m.openTools() }},
		{keys: keys("M"), help: "mute all for an hour, or end that", run: func(keyPress) tea.Cmd { return m.toggleMuteAll() }},
		{keys: keys("tab"), section: moveSection, help: "next tab; with shift, previous", hint: "next tab", run: do(func() { m.showTab(m.tab + 1) })},
		{keys: keys("esc"), section: moveSection, help: "back to Agents", run: do(func() { m.showTab(agentsIndex) })},
		{keys: keys("shift+tab"), run: do(func() { m.showTab(m.tab - 1) })},
		{keys: keys("q"), section: moveSection, help: "quit", hint: "quit", run: func(keyPress) tea.Cmd { return m.quit() }},
	}
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	press := keyPress{key: msg.String(), guarded: m.now.Before(m.request.guardedUntil), interrupting: m.interrupting}
	// Each key prolongs the guard, so a held key or a word that is being typed answers nothing.
	if press.guarded {
		m.request.restartGuard(m.now)
	}
	m.clearNotice()
	m.list.awaited, m.lastKey = "", m.now
	switch press.key {
	case "ctrl+c":
		return m.quit()
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+l":
		return tea.ClearScreen
	}
	if m.input != nil {
		return m.pressInInput(msg)
	}
	for _, b := range m.bindings(m.front()) {
		if !slices.Contains(b.keys, press.key) {
			continue
		}
		if b.whyNot != "" {
			m.notice = table.Cell{Text: b.whyNot}
			m.request.restartGuard(m.now) // the letters of a prompt may follow
			return nil
		}
		return b.run(press)
	}
	return nil
}

// distance is how many rows a key moves by: 0 if it is no movement.
func (m *model) distance(key string) int {
	const far = math.MaxInt32 / 2
	page := max(1, m.height/2)
	switch key {
	case "down", "j", "ctrl+n":
		return 1
	case "up", "k", "ctrl+p":
		return -1
	case "pgdown", "ctrl+d":
		return page
	case "pgup", "ctrl+u":
		return -page
	case "end", "G":
		return far
	case "home", "g":
		return -far
	}
	return 0
}
