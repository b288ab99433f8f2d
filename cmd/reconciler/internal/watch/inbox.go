package watch

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

// muteAllFor is how long M stops every alert.
const muteAllFor = time.Hour

func (m *model) caller() app.Caller {
	return app.Caller{Interface: "watch", HasTerminal: true, Agents: m.latest.local}
}

// save writes to the inbox in the background. The next pass shows the result.
func (m *model) save(action app.Action, agents ...agent.Agent) tea.Cmd {
	from := m.caller()
	action.Agents = agents
	return func() tea.Msg {
		_, err := m.Backend.Do(m.ctx, from, action)
		if err == nil {
			return nil
		}
		return finish(func() tea.Cmd {
			m.fail(err)
			return nil
		})
	}
}

func (m *model) toggleMuteAll() tea.Cmd {
	var until time.Time
	if !m.latest.MutedUntil.After(m.now) {
		until = m.now.Add(muteAllFor)
	}
	return m.save(app.Action{Verb: app.MuteAll, Until: until})
}

func (m *model) jump(a agent.Agent) tea.Cmd {
	from := m.caller()
	return func() tea.Msg {
		return m.arrive(m.Backend.Do(m.ctx, from, app.Action{Verb: app.Jump, Agents: []agent.Agent{a}}))
	}
}

func (m *model) arrive(arrival terminal.Arrival, err error) finish {
	return func() tea.Cmd {
		m.request.restartGuard(m.now)
		switch {
		case err != nil:
			m.fail(err)
		case arrival.Attach != nil:
			return tea.ExecProcess(arrival.Attach, func(err error) tea.Msg { return m.arrive(terminal.Arrival{}, err) })
		case m.QuitOnJump:
			return m.quit()
		default:
			m.say(arrival.Note)
		}
		return nil
	}
}
