package watch

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/reconcile/agent"
)

// target is a part of one line that can be clicked. No click answers a request.
type target struct {
	y, left, right int
	click          func() tea.Cmd
}

type click struct {
	agent agent.Key
	at    time.Time
}

const (
	doubleClickTime = 400 * time.Millisecond
	wheelLines      = 3
)

func (m *model) click(mouse tea.Mouse) tea.Cmd {
	if mouse.Button != tea.MouseLeft || m.input != nil {
		return nil
	}
	m.clearNotice()
	for _, t := range m.targets {
		if mouse.Y == t.y && t.left <= mouse.X && mouse.X < t.right {
			return t.click()
		}
	}
	return nil
}

// clickRow selects a row. A double click jumps.
func (m *model) clickRow(row int) tea.Cmd {
	m.list.at = row
	a, _ := m.list.selection()
	if last := m.lastClick; last.agent == a.Key() && m.now.Sub(last.at) < doubleClickTime {
		m.lastClick = click{}
		return m.jump(a)
	}
	m.lastClick = click{a.Key(), m.now}
	return nil
}

// wheel scrolls what is under the pointer.
func (m *model) wheel(mouse tea.Mouse) {
	by := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[mouse.Button]
	changes, inChanges := m.front().(*changesPanel)
	switch {
	case inChanges:
		changes.wheel(m, mouse, by)
	case len(m.opened) > 0:
		m.front().move(m, by*wheelLines)
	case m.pane.drawn && mouse.Y >= m.pane.y:
		m.pane.scroll(by * min(wheelLines, max(1, m.pane.height-2)))
	case m.input == nil:
		m.front().move(m, by)
	}
}
