package watch

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/terminal"
)

type model struct {
	Options
	ctx           context.Context // Bubble Tea passes no context to its commands
	theme         theme
	width, height int

	latest   updateMsg
	loaded   bool
	list     list
	git      gitStatus
	timeline timeline
	tools    toolsTab

	onTools, showHelp, typing, hideDetail bool
	helpTop                               int
	notice                                table.Cell // in the footer, until the next key
	nextTick                              time.Time
}

func newModel(ctx context.Context, options Options) *model {
	return &model{Options: options, ctx: ctx, theme: theme{Screen: options.Screen}, timeline: timeline{}}
}

// Messages that come back from commands.
type (
	tick       time.Time
	historyMsg []agent.Transition
	jumped     struct {
		terminal.Arrival
		err error
	}
)

func (m *model) Init() tea.Cmd {
	if m.Screen.Colour {
		return tea.RequestBackgroundColor
	}
	return nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.handle(msg)
	return m, tea.Batch(cmd, m.followSelection(), m.scheduleTick())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.theme.setBackground(msg.IsDark())
	case tea.KeyPressMsg:
		m.notice = table.Cell{}
		return m.press(msg)
	case tea.PasteMsg:
		if m.typing {
			m.list.search(m.list.query + agent.Printable(msg.Content))
		}
	case updateMsg:
		return m.handleUpdate(msg)
	case historyMsg:
		m.timeline.addHistory(msg)
	case tick:
		if time.Time(msg).Equal(m.nextTick) {
			m.nextTick = time.Time{}
		}
	case gitDue, gitAnswer:
		return m.handleGit(msg)
	case jumped:
		return m.handleJump(msg)
	case toolsListed, toolPlanned, toolToggled:
		return m.handleTools(msg)
	}
	return nil
}

func (m *model) handleUpdate(n updateMsg) tea.Cmd {
	m.latest, m.loaded = n, true
	m.list.set(n.selected)
	m.timeline.add(n.Update)
	if !n.First {
		return nil
	}
	return func() tea.Msg {
		// Without a journal the timeline begins now.
		transitions, _ := m.History(n.ObservedAt.Add(-timelinePeriod))
		return historyMsg(transitions)
	}
}

const (
	// slowTick is how stale an age may be once it is shown in minutes.
	slowTick = 110 * time.Second
	// A frame costs about as much as a pass over many agents, so with many, ages advance in larger steps.
	manyAgents, manyAgentsTick = 30, 5 * time.Second
)

// scheduleTick redraws often only while some age is shown in seconds.
func (m *model) scheduleTick() tea.Cmd {
	if len(m.latest.selected) == 0 || m.onTools {
		return nil
	}
	now, step := time.Now(), slowTick
	if slices.ContainsFunc(m.latest.selected, func(a agent.Agent) bool { return now.Sub(a.Since) < time.Minute }) {
		step = time.Second
		if len(m.latest.Agents) > manyAgents {
			step = manyAgentsTick
		}
	}
	due := now.Add(step)
	if !m.nextTick.IsZero() && m.nextTick.Before(due) {
		return nil
	}
	m.nextTick = due
	return tea.Tick(step, func(time.Time) tea.Msg { return tick(due) })
}

func (m *model) jump() tea.Cmd {
	target, ok := m.list.selection()
	if !ok {
		return nil
	}
	all := m.latest.Agents
	return func() tea.Msg {
		arrival, err := m.Jump(m.ctx, target, all)
		return jumped{arrival, err}
	}
}

func (m *model) handleJump(msg jumped) tea.Cmd {
	switch {
	case msg.err != nil:
		m.notice = table.Cell{Text: msg.err.Error(), Style: table.Red}
	case msg.Attach != nil:
		return tea.ExecProcess(msg.Attach, func(err error) tea.Msg { return jumped{err: err} })
	case m.QuitOnJump:
		return tea.Quit
	default:
		m.notice = table.Cell{Text: msg.Note}
	}
	return nil
}
