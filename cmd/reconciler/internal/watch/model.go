package watch

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

type model struct {
	Options
	ctx           context.Context // Bubble Tea passes no context to its commands
	send          func(tea.Msg)
	clock         func() time.Time
	now           time.Time // when the message that is being handled arrived
	theme         theme
	width, height int

	latest updateMsg
	loaded bool
	// members changes when an agent of this machine comes or goes.
	members    uint64
	anyWorking bool
	list       list
	pane       pane
	request    shownRequest
	timeline   timeline

	sessions *sessionsTab
	tabs     []tab
	tab      int
	opened   []panel // over the tab; the last is in front

	polls     polls
	peeks     map[agent.Key]peeked
	peekSlots chan struct{}
	gathering bool // a frame is due for the peeks that have come
	screen    screenMsg
	processes processesMsg
	git       gitReadings
	checkouts *checkouts.Reader

	input  *input
	drafts map[draftKey]string
	// comments are those on the lines of each checkout, by its path.
	comments map[string]*commentSet
	// acting holds the agents that have not yet confirmed an action.
	acting map[agent.Key]bool
	// jobs holds, by worktree, the lands and removals that are running or whose result has not been seen.
	jobs map[string]*jobPanel
	// interrupting is the agent that a second x would interrupt.
	interrupting agent.Key
	// failedStart is offered again by the next N.
	failedStart app.NewAgent
	lastKey     time.Time

	notice   table.Cell // in the footer, until the next key or its time is up
	timed    timedNotice
	nextTick time.Time

	frame     string
	targets   []target // what the mouse can reach in the frame
	lastClick click
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{
		Options: options, ctx: ctx, clock: time.Now, theme: theme{Screen: options.Screen}, timeline: timeline{},
		checkouts: options.Backend.CheckoutReader(),
		peeks:     map[agent.Key]peeked{}, git: newGitReadings(), drafts: map[draftKey]string{}, acting: map[agent.Key]bool{},
		jobs:     map[string]*jobPanel{},
		comments: map[string]*commentSet{},
	}
	m.peekSlots = make(chan struct{}, 2)
	m.list.changed, m.sessions = m.arrange, newSessionsTab()
	m.tabs = []tab{{"Agents", agentsTab{}}, {"Sessions", m.sessions}, {"Worktrees", newWorktreesTab()}, {"Usage", &usageTab{}}}
	return m
}

type (
	tick       time.Time
	historyMsg []agent.Transition
	// finish is what remains to be done on the drawing goroutine once a command has done its slow part.
	finish func() tea.Cmd
)

func (m *model) Init() tea.Cmd {
	if m.Screen.Colour {
		return tea.RequestBackgroundColor
	}
	return nil
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.isOneOfMany(msg) {
		return m, m.gather(msg.(polled))
	}
	cmd := m.handle(msg)
	m.expireNotice()
	lines := m.draw()
	for i := range lines { // Bubble Tea measures every cell of every frame
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	m.frame = strings.Join(lines, "\n")
	wanted := slices.Concat(m.peekPolls(), m.screenPolls(), m.gitPolls(), m.processPolls())
	if p, ok := m.front().(poller); ok {
		wanted = append(wanted, p.polls(m)...)
	}
	m.polls.set(m.ctx, m.send, wanted)
	return m, tea.Batch(cmd, m.scheduleTick())
}

func (m *model) View() tea.View {
	v := tea.NewView(m.frame)
	v.AltScreen, v.ReportFocus, v.MouseMode = true, true, tea.MouseModeCellMotion
	if _, selectable := m.front().(*promptPanel); selectable {
		v.MouseMode = tea.MouseModeNone
	}
	return v
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	m.now = m.clock()
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.theme.setBackground(msg.IsDark())
	case tea.FocusMsg, tea.ResumeMsg:
		m.git.noteUser(m.now)
	case tea.KeyPressMsg:
		m.git.noteUser(m.now)
		return m.press(msg)
	case tea.MouseClickMsg:
		m.git.noteUser(m.now)
		return m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		m.wheel(msg.Mouse())
	case tea.PasteMsg:
		if m.input != nil {
			m.insert(msg.Content)
		}
	case updateMsg:
		return m.handleUpdate(msg)
	case historyMsg:
		m.timeline.addHistory(msg, m.latest.local)
	case tick:
		if time.Time(msg).Equal(m.nextTick) {
			m.nextTick = time.Time{}
		}
	case polled:
		if msg.ctx.Err() == nil { // else it is about a row or a state that is no longer shown
			cmd := m.handle(msg.result)
			if m.list.dependsOnReadings() {
				m.arrange()
			}
			return cmd
		}
	case peeked:
		m.peeks[msg.key] = msg
	case screenMsg:
		m.screen = msg
	case repoMsg:
		m.git.addRepo(msg)
	case checkoutMsg:
		m.git.addCheckout(msg)
	case finish:
		return msg()
	case applier:
		msg.apply(m)
	}
	return nil
}

func (m *model) handleUpdate(n updateMsg) tea.Cmd {
	m.latest, m.loaded = n, true
	m.setAgents(n.selected)
	m.noteMembers()
	m.timeline.add(n.Update)
	m.forgetUnlisted()
	if !n.First {
		return nil
	}
	return func() tea.Msg {
		// Without a journal the timeline begins now.
		transitions, _ := m.Backend.Transitions(n.ObservedAt.Add(-timelinePeriod))
		return historyMsg(transitions)
	}
}

func (m *model) noteMembers() {
	m.members, m.anyWorking = uint64(len(m.latest.Lost)), false
	for i := range m.latest.local {
		a := &m.latest.local[i]
		if a.State != agent.Gone {
			m.members += uint64(crc32.ChecksumIEEE([]byte(a.ID))) + uint64(a.PID)
		}
		m.anyWorking = m.anyWorking || a.State == agent.Working
	}
}

// localSnapshot is the latest pass, without the other hosts' agents.
func (m *model) localSnapshot() reconcile.Snapshot {
	snapshot := m.latest.Snapshot
	if len(snapshot.Hosts) > 0 {
		snapshot.Agents = slices.DeleteFunc(slices.Clone(m.latest.local), func(a agent.Agent) bool { return a.State == agent.Gone })
	}
	return snapshot
}

// forgetUnlisted drops what was read about agents that have left. A draft follows its agent to a new id.
func (m *model) forgetUnlisted() {
	peeks, paths := map[agent.Key]peeked{}, map[string]bool{}
	// Of the other hosts' agents, only the selected one is read.
	if a, _ := m.list.selection(); m.peeks[a.Key()].key == a.Key() && view.IsRemote(&a) {
		peeks[a.Key()] = m.peeks[a.Key()]
	}
	for i := range m.latest.local {
		a := &m.latest.local[i]
		if peek, known := m.peeks[a.Key()]; known {
			peeks[a.Key()] = peek
		}
		if a.Worktree.Path != "" {
			paths[a.Worktree.Path] = true
		}
	}
	m.peeks = peeks
	m.git.keepOnly(paths)
	m.renameDrafts(m.latest.Renamed)
}

const (
	// slowTick is how stale an age may be once it is shown in minutes.
	slowTick = 30 * time.Second
	// A frame costs about as much as a pass over many agents, so with many, ages advance in larger steps.
	manyAgents, manyAgentsTick = 30, 5 * time.Second
)

// scheduleTick redraws often only while some age is shown in seconds.
func (m *model) scheduleTick() tea.Cmd {
	step := slowTick
	if slices.ContainsFunc(m.list.visible, func(row view.Row) bool {
		return m.now.Sub(row.Since) < time.Minute || m.now.Sub(row.Activity.Since) < time.Minute
	}) {
		step = time.Second
		if len(m.list.rows) > manyAgents {
			step = manyAgentsTick
		}
	}
	if !m.timed.until.IsZero() {
		step = min(step, m.timed.until.Sub(m.now))
	}
	due := m.now.Add(step)
	if !m.nextTick.IsZero() && !m.nextTick.After(due) {
		return nil
	}
	m.nextTick = due
	return tea.Tick(step, func(time.Time) tea.Msg { return tick(due) })
}
