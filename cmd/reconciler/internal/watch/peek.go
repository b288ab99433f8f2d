package watch

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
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

// isOneOfMany reports whether a message is a peek at an agent other than the selected one. Those come in bursts.
func (m *model) isOneOfMany(msg tea.Msg) bool {
	p, _ := msg.(polled)
	peek, isPeek := p.result.(peeked)
	a, _ := m.list.selection()
	return isPeek && peek.key != a.Key()
}

// gather keeps a peek, and has one frame drawn for all that come within a moment.
func (m *model) gather(p polled) tea.Cmd {
	const delay = 50 * time.Millisecond
	if p.ctx.Err() != nil {
		return nil
	}
	m.handle(p.result)
	if m.gathering {
		return nil
	}
	m.gathering = true
	return tea.Tick(delay, func(time.Time) tea.Msg {
		return finish(func() tea.Cmd {
			m.gathering = false
			if m.list.dependsOnReadings() {
				m.arrange()
			}
			return nil
		})
	})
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
		if !selected && !a.NeedsPerson() {
			p.slots = m.peekSlots
		}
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
		case row.Name != "" && m.width < splitWidth && !m.list.dependsOnReadings(): // there is no room for its title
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
