package watch

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

// moment is one agent in one state. What was read at an earlier moment is out of date.
type moment struct {
	key    agent.Key
	status agent.Status
	since  int64
}

func momentOf(a agent.Agent) moment { return moment{a.Key(), a.Status, a.Since.UnixNano()} }

// peeked is what an agent asked or had said.
type peeked struct {
	moment
	control.Peek
}

// peek returns what an agent asks or last said, if that has been read in its present state.
func (m *model) peek(a agent.Agent) (_ control.Peek, known bool) {
	if p := m.peeks[a.Key()]; p.moment == momentOf(a) {
		return p.Peek, true
	}
	return control.Peek{}, false
}

// peekPolls follow the selected agent closely. The other rows need only their title and their request.
func (m *model) peekPolls() (wanted []poll) {
	type peekKey struct {
		moment
		selected bool
	}
	shown := map[agent.Key]bool{}
	add := func(a agent.Agent, selected bool, p pace) {
		shown[a.Key()] = true
		wanted = append(wanted, poll{peekKey{momentOf(a), selected}, func(ctx context.Context) tea.Msg {
			return peeked{momentOf(a), m.Backend.Control.Peek(ctx, a)}
		}, p})
	}
	a, selected := m.list.selection()
	if selected && m.tab == agentsIndex {
		p := pace{shortest: time.Second, longest: time.Minute} // a log can lag behind the state
		if a.State == agent.NeedsInput || a.State == agent.Working {
			p = pace{shortest: time.Second / 2, longest: time.Second}
		}
		add(a, true, p)
	}
	for _, row := range m.followed() {
		switch {
		case shown[row.Key()], view.IsRemote(row): // another host publishes no title and no request
		case row.NeedsPerson():
			add(*row, false, pace{shortest: time.Second, longest: 3 * time.Second})
		case row.Name != "" && m.width < splitWidth && !m.list.dependsOnCells(): // there is no room for its title
		case row.State == agent.Working: // its title is written early in its first turn
			add(*row, false, pace{shortest: 3 * time.Second, longest: time.Minute, reads: 4})
		default:
			add(*row, false, pace{shortest: 2 * time.Second, longest: time.Minute, reads: 2}) // a log can lag behind the state
		}
	}
	for key, p := range m.peeks {
		if !shown[key] && p.moment != (moment{}) {
			m.peeks[key] = peeked{Peek: control.Peek{Title: p.Title}}
		}
	}
	return wanted
}

// screenMsg is the text on an agent's terminal. It has no lines if that cannot be read.
type screenMsg struct {
	key   agent.Key
	lines []line
}

func (m *model) screenPolls() []poll {
	a, ok := m.list.selection()
	if !ok || !m.pane.wantsScreen {
		m.screen = screenMsg{}
		return nil
	}
	if m.screen.key != a.Key() {
		m.screen = screenMsg{}
	}
	type screenKey struct {
		moment
		agent.Terminal
	}
	p := pace{delay: 30 * time.Millisecond, shortest: time.Second / 2, longest: 4 * time.Second}
	if a.State == agent.Working {
		p.longest = time.Second
	}
	all := m.latest.local
	return []poll{{screenKey{momentOf(a), a.Terminal}, func(ctx context.Context) tea.Msg {
		// The terminal of an agent that has ended, or is in the background of ours, shows another program.
		if tty := terminal.Owner(a, all).Terminal.TTY; a.State == agent.Gone || tty != "" && tty == m.TTY {
			return screenMsg{key: a.Key()}
		}
		return screenMsg{a.Key(), screenLines(m.Backend.Control.Screen(ctx, a, all, m.Screen.Colour))}
	}, p}}
}

// screenLines shortens each run of blank lines to one, since a pane is shorter than a terminal.
func screenLines(screen string) (lines []line) {
	for text := range strings.SplitSeq(screen, "\n") {
		if ansi.Strip(text) != "" {
			lines = append(lines, line{{Text: " "}, {Text: text, Style: verbatim}})
		} else if len(lines) > 0 && lines[len(lines)-1] != nil {
			lines = append(lines, nil)
		}
	}
	return slices.Clip(lines)
}

// screenOf returns an agent's screen, if it has been read.
func (m *model) screenOf(a agent.Agent) (lines []line, known bool) {
	if m.screen.key != a.Key() {
		return nil, false
	}
	return m.screen.lines, true
}
