package watch

import (
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	// Each key prolongs the guard, so a held key or a word that is being typed answers nothing.
	guarded := m.now.Before(m.request.guardedUntil)
	if guarded {
		m.request.restartGuard(m.now)
	}
	interrupting, asked := m.interrupting, m.stopping
	m.notice, m.interrupting, m.stopping = table.Cell{}, agent.Key{}, stopping{}
	switch key := msg.String(); {
	case key == "ctrl+c":
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case key == "ctrl+l":
		return tea.ClearScreen
	case m.input != nil:
		return m.pressInInput(msg)
	case m.showHelp:
		m.helpTop += m.distance(key)
		m.showHelp = m.distance(key) != 0
	case m.tools.plan != nil:
		return m.pressInPlan(key)
	case m.conversation != nil && !m.onTools && key != "?":
		m.pressInConversation(key)
	case m.search != nil && !m.onTools && key != "?":
		m.pressInSearch(key)
	default:
		return m.pressBound(keyPress{key, guarded, interrupting, asked})
	}
	return nil
}

// pressBound looks a key up in the bindings, and then in the actions.
func (m *model) pressBound(press keyPress) tea.Cmd {
	for _, b := range bindings() {
		if slices.Contains(b.keys, press.key) && (b.everywhere || !m.onTools) {
			return b.run(m, press)
		}
	}
	if m.onTools {
		return m.pressInTools(press.key)
	}
	a, selected := m.list.selection()
	row := view.RowOf(&a)
	var verb app.Verb
	for _, action := range view.Actions() {
		if action.Key == press.key && (verb == "" || row.Offers(action.Verb, nil)) { // two actions can share a key
			verb = action.Verb
		}
	}
	if verb == app.Resume { // it needs no row
		return m.askToResume(press)
	}
	if !selected || verb == "" {
		return nil
	}
	return m.begin(verb, a, press)
}

// begin starts an action on an agent, or asks for what it needs first.
func (m *model) begin(verb app.Verb, a agent.Agent, press keyPress) tea.Cmd {
	switch {
	case verb == app.Jump:
		return m.jump(a)
	case verb == app.Interrupt:
		return m.interrupt(a, press.interrupting == a.Key())
	case verb == app.Send && m.can(a, control.ActionSend):
		m.openInput(promptInput, a)
	case verb == app.Send:
		m.request.restartGuard(m.now) // the prompt's letters may follow
	case verb == app.Seen:
		m.list.advance(a.Key())
		return m.save(app.Action{Verb: verb}, a)
	case view.IsRemote(&a):
		m.say("It runs on another host, so it is read-only here.")
	case verb == app.Stop:
		return m.stop(a, press.stopping)
	case verb == app.Name:
		m.openInput(nameInput, a)
	default:
		m.say(view.ActionOf(verb).Done + ": " + a.Label)
		return m.save(app.Action{Verb: verb}, a)
	}
	return nil
}

func (m *model) showTools(on bool) tea.Cmd {
	if m.onTools = on; on {
		return m.listTools()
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

// goBack undoes one thing: the replies so far, else the zoom, else the filter and the page.
func (m *model) goBack() {
	switch r := &m.request; {
	case r.visible && len(r.replies)+len(r.picked) > 0:
		r.replies, r.picked, r.whole, m.pane.top = nil, nil, false, 0
	case m.pane.zoomed:
		m.pane.zoomed = false
	default:
		m.pane.page, m.pane.top = summaryPage, 0
		m.list.search("")
	}
}

// move moves the selection, or scrolls a pane that is zoomed.
func (m *model) move(key string) {
	if m.pane.zoomed {
		m.pane.scroll(m.distance(key))
	} else {
		m.list.move(m.distance(key))
	}
}

func (m *model) turnPage(key string) {
	p := &m.pane
	switch {
	case key == "w" && p.page == whyPage && p.drawn:
		p.turnTo(summaryPage)
	case key == "w":
		p.turnTo(whyPage)
	case key == "left", key == "h":
		p.turnTo(p.page - 1)
	default:
		p.turnTo(p.page + 1)
	}
}

func (m *model) scrollPane(key string) {
	by := max(1, m.pane.height/2)
	if key == "K" || key == "shift+up" {
		by = -by
	}
	m.pane.scroll(by)
}

func (m *model) hasDiff() bool {
	a, _ := m.list.selection()
	changes := m.git.checkouts[a.Worktree.Path]
	return changes.Checkout != nil && changes.Changes != nil && len(changes.Files) > 0
}
