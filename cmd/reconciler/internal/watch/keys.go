package watch

import (
	"math"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	// Each key prolongs the guard, so a held key or a word that is being typed answers nothing.
	guarded := m.now.Before(m.request.guardedUntil)
	if guarded {
		m.request.restartGuard(m.now)
	}
	interrupting := m.interrupting
	m.notice, m.interrupting = table.Cell{}, agent.Key{}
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
	case key == "q":
		return tea.Quit
	case key == "?":
		m.showHelp, m.helpTop = true, 0
	case key == "tab", key == "shift+tab":
		return m.showTools(!m.onTools)
	case m.onTools:
		return m.pressInTools(key)
	case key == "M":
		return m.toggleMuteAll()
	case m.pressToLook(key):
	default:
		if a, ok := m.list.selection(); ok {
			return m.pressToAct(a, key, guarded, interrupting == a.Key())
		}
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

// pressToLook handles the keys that change only what is shown, and reports whether the key was one.
func (m *model) pressToLook(key string) bool {
	p := &m.pane
	switch key {
	case "/":
		p.zoomed = false
		m.openInput(filterInput, agent.Agent{})
	case "esc":
		m.goBack()
	case "d":
		p.hidden, p.zoomed = !p.hidden, false
	case "z":
		p.zoomed = !p.zoomed
	case "r":
		m.polls.refreshes++
	case "right", "l":
		p.turnTo(p.page + 1)
	case "left", "h":
		p.turnTo(p.page - 1)
	case "w":
		if p.page == whyPage && p.drawn {
			p.turnTo(summaryPage)
		} else {
			p.turnTo(whyPage)
		}
	case "J", "shift+down":
		p.scroll(max(1, p.height/2))
	case "K", "shift+up":
		p.scroll(-max(1, p.height/2))
	default:
		if p.zoomed {
			p.scroll(m.distance(key))
		} else {
			m.list.move(m.distance(key))
		}
		return m.distance(key) != 0
	}
	return true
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

func (m *model) pressToAct(a agent.Agent, key string, guarded, interrupting bool) tea.Cmd {
	switch key {
	case "enter":
		return m.jump(a)
	case "space":
		return m.markSeen(a)
	case "m":
		return m.toggleMute(a)
	case "R":
		m.openInput(nameInput, a)
	case "D":
		return m.openDiff(a)
	case "]":
		m.nextRequest(a)
	case "x":
		return m.interrupt(a, interrupting)
	case "s":
		if m.can(a, control.ActionSend) {
			m.openInput(promptInput, a)
		} else {
			m.request.restartGuard(m.now) // the prompt's letters may follow
		}
	case "y", "n", "a", "1", "2", "3", "4", "5", "6", "7", "8", "9":
		return m.pressToAnswer(a, key, guarded)
	}
	return nil
}
