package watch

import (
	"math"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	switch key := msg.String(); {
	case key == "ctrl+c":
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case key == "ctrl+l":
		return tea.ClearScreen
	case m.typing:
		m.typeQuery(msg)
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
		m.onTools = !m.onTools
		if m.onTools {
			return m.listTools()
		}
	case m.onTools:
		return m.pressInTools(key)
	default:
		return m.pressInAgents(key)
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

func (m *model) pressInAgents(key string) tea.Cmd {
	switch key {
	case "enter":
		return m.jump()
	case "/":
		m.typing = true
	case "esc":
		m.list.search("")
	case "d":
		m.hideDetail = !m.hideDetail
	case "r":
		m.git.stale = true
	default:
		m.list.move(m.distance(key))
	}
	return nil
}

func (m *model) typeQuery(msg tea.KeyPressMsg) {
	switch query := m.list.query; {
	case msg.Text != "":
		m.list.search(query + msg.Text)
	case msg.String() == "enter":
		m.typing = false
	case msg.String() == "esc":
		m.typing = false
		m.list.search("")
	case msg.String() == "ctrl+u":
		m.list.search("")
	case msg.String() == "backspace", msg.String() == "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(query)
		m.list.search(query[:len(query)-size])
	default:
		m.list.move(m.distance(msg.String()))
	}
}

// hints are the footer's keys, in order of importance: a narrow screen drops the last ones.
func (m *model) hints() []string {
	switch {
	case m.showHelp:
		return []string{"esc back"}
	case m.tools.plan != nil:
		return []string{"y apply", "n cancel", "↑↓ scroll"}
	case m.onTools && len(m.tools.all) > 0 && m.tools.all[m.tools.at].Drifted:
		return []string{"? keys", "m mend", "enter toggle", "tab agents", "q quit"}
	case m.onTools:
		return []string{"? keys", "enter toggle", "tab agents", "q quit"}
	case len(m.latest.selected) == 0:
		return []string{"? keys", "tab integrations", "q quit"}
	}
	return []string{"? keys", "enter jump", "/ filter", "tab integrations", "q quit"}
}

func (m *model) help() []line {
	lines := []line{{{Text: " Keys", Style: bold}}}
	for _, entry := range []string{
		"↑↓ j k=move", "g G=first, last", "pgup pgdn=half a screen", "enter=jump, or toggle", "/=filter", "esc=clear the filter",
		"d=details on or off", "r=refresh", "m=mend drift", "tab=the other tab", "q=quit",
	} {
		keys, does, _ := strings.Cut(entry, "=")
		lines = append(lines, line{{Text: " " + pad(keys, 11), Style: accent}, {Text: does}})
	}
	lines = append(lines, nil, line{{Text: " Marks", Style: bold}})
	for _, status := range []agent.Status{
		{State: agent.NeedsInput}, {State: agent.NeedsInput, WaitingFor: agent.Dialog}, {State: agent.Working},
		{State: agent.Idle}, {State: agent.Idle, LastTurn: agent.Completed}, {State: agent.Idle, LastTurn: agent.Failed},
		{State: agent.Done}, {State: agent.Suspended}, {State: agent.Unknown},
	} {
		lines = append(lines, line{{Text: " " + mark(status) + " ", Style: table.StateStyle(status)}, {Text: table.StateText(status)}})
	}
	return lines
}
