package watch

import (
	"context"
	"os"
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
	var last screenMsg
	var readAt time.Time
	return []poll{{screenKey{momentOf(a), a.Terminal}, func(ctx context.Context) tea.Msg {
		tty, now := terminal.Owner(a, all).Terminal.TTY, time.Now()
		// The terminal of an agent that has ended, or is in the background of ours, shows another program.
		if a.State == agent.Gone || tty != "" && tty == m.TTY {
			return screenMsg{key: a.Key()}
		}
		if a.State == agent.Working || now.Sub(readAt) > screenRefresh || mayHaveOutput(lastOutput(tty), readAt) {
			last, readAt = screenMsg{a.Key(), screenLines(m.Backend.Control.Screen(ctx, a, all, m.Screen.Colour))}, now
		}
		return last
	}, p}}
}

const (
	// screenRefresh is how often a screen is read with no sign of output, since a resize changes it too.
	screenRefresh = 30 * time.Second
	// ttyTimeStep is how coarse Linux keeps the times of a terminal, so as not to give away the timing of keys.
	ttyTimeStep = 8 * time.Second
)

// lastOutput returns a terminal's modification time, or zero if that is not known. Reading a screen costs a process.
func lastOutput(tty string) time.Time {
	info, err := os.Stat("/dev/" + tty)
	if err != nil || tty == "" {
		return time.Time{}
	}
	return info.ModTime()
}

// mayHaveOutput reports whether a terminal with that modification time can have been written to since a moment.
func mayHaveOutput(modified, since time.Time) bool {
	const drawing = time.Second // for the terminal to show what was written
	return modified.IsZero() || since.Before(modified.Truncate(ttyTimeStep).Add(ttyTimeStep+drawing))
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
