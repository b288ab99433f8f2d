package watch

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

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
