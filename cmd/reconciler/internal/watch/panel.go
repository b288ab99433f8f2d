package watch

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// panel fills the space between the header and the footer. It is a tab, or something that [model.open] has put
// over the tabs, such as a conversation or a [dialog]. Only the front one is drawn and gets keys.
type panel interface {
	// draw returns at most height lines of m.width cells. They begin at line y of the frame.
	draw(m *model, y, height int) []line
	// bindings returns its keys as they are now, which make its footer and its help. They win over the keys
	// that move, and over Esc and q, which close a panel that was opened.
	bindings(m *model) []binding
	// move takes the arrows, the page keys and the wheel.
	move(m *model, by int)
}

// poller is a panel that reads in the background while it is in front. A poll's result is an [applier].
type poller interface {
	polls(m *model) []poll
}

// closer is a panel that has something to end when it is closed.
type closer interface {
	closed(m *model)
}

// applier is a message that knows how it changes the model.
type applier interface {
	apply(m *model)
}

// tab is a panel that the header names.
type tab struct {
	title string
	panel
}

const agentsIndex, sessionsIndex = 0, 1

// clearMarks is for when the action on the front panel's marked rows has been agreed to.
func (m *model) clearMarks() {
	if l, ok := m.front().(lister); ok {
		l.controls(m).marks = nil
	}
}

func (m *model) front() panel {
	if len(m.opened) > 0 {
		return m.opened[len(m.opened)-1]
	}
	return m.tabs[m.tab].panel
}

// open puts a panel in front. It must be a pointer.
func (m *model) open(p panel) { m.opened = append(m.opened, p) }

// isOpen reports whether a panel is still open, for work that ends after the user may have left.
func (m *model) isOpen(p panel) bool { return slices.Contains(m.opened, p) }

// close closes a panel, if it is open.
func (m *model) close(p panel) {
	i := slices.Index(m.opened, p)
	if i < 0 {
		return
	}
	m.opened = slices.Delete(m.opened, i, i+1)
	if c, ok := p.(closer); ok {
		c.closed(m)
	}
}

// showTab closes what is open, and shows a tab. The first follows the last.
func (m *model) showTab(i int) {
	for len(m.opened) > 0 {
		m.close(m.front())
	}
	m.tab = (i + len(m.tabs)) % len(m.tabs)
}

// background runs slow work on another goroutine, and gives its result to then on the model's.
func background[T any](work func() (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := work()
		return finish(func() tea.Cmd { return then(result, err) })
	}
}
