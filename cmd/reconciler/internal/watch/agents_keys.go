package watch

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func (agentsTab) bindings(m *model) []binding {
	a, selected := m.list.selection()
	if !selected {
		return append(m.listBindings(), binding{keys: keys("O"), help: "resume a session", run: m.askToResume})
	}
	return slices.Concat(m.answerBindings(a), m.actionBindings(a), m.lookBindings(a), m.listBindings())
}

// actionBindings has a key for each of [view.Actions].
func (m *model) actionBindings(a agent.Agent) (bindings []binding) {
	peek, _ := m.peek(a)
	row := view.RowOf(&a)
	for _, action := range view.Actions() {
		offered := row.Offers(action.Verb, peek.Can)
		if !offered && (action.Verb == app.Mute || action.Verb == app.Unmute) { // they share a key
			continue
		}
		hint := string(action.Verb)
		if action.Verb == app.Send && m.drafts[draftKey{a.Key(), promptInput}] != "" {
			hint = "draft"
		}
		bindings = append(bindings, binding{
			keys: keys(action.Key), help: action.Help, hint: when(offered, hint),
			run: func(press keyPress) tea.Cmd { return m.begin(action.Verb, a, press) },
		})
	}
	return bindings
}

// lookBindings are the keys that show more of an agent.
func (m *model) lookBindings(a agent.Agent) []binding {
	p := &m.pane
	return []binding{
		{keys: keys("c"), section: lookSection, help: "read the conversation", hint: "conversation", run: do(func() { m.openConversation(a) })},
		{
			keys: keys("D"), section: lookSection, help: "review its changes", hint: when(m.hasDiff(), "review"),
			run: do(func() { m.openChanges(a) }),
		},
		{keys: keys("left right h l"), label: "←→", section: lookSection, help: "turn the page; also h l", hint: when(p.drawn, "page"), run: withKey(m.turnPage)},
		{keys: keys("w"), section: lookSection, help: "why this state", run: withKey(m.turnPage)},
		{keys: keys("J K shift+down shift+up"), label: "J K", section: lookSection, help: "scroll the details", run: withKey(m.scrollPane)},
		{keys: keys("z"), section: lookSection, help: "zoom the details", hint: when(!p.zoomed, "zoom"), run: do(func() { p.zoomed = !p.zoomed })},
		{keys: keys("d"), section: lookSection, help: "details on or off", run: do(func() { p.hidden, p.zoomed = !p.hidden, false })},
	}
}

// listBindings are the keys that need no selection.
func (m *model) listBindings() []binding {
	return []binding{
		{keys: keys("/"), section: moveSection, help: "filter", hint: "filter", run: do(m.askToFilter)},
		{keys: keys("esc"), section: moveSection, help: "back, or clear the filter", hint: when(m.pane.zoomed, "back"), run: do(m.goBack)},
	}
}

func (m *model) askToFilter() {
	m.pane.zoomed = false
	m.ask(field{
		label: "/", initial: m.list.query, hints: []string{"enter keep", "esc clear"},
		changed: m.list.search, cancelled: func(string) { m.list.search("") },
	})
}

// begin starts an action on an agent, or asks for what it needs first.
func (m *model) begin(verb app.Verb, a agent.Agent, press keyPress) tea.Cmd {
	switch {
	case verb == app.Resume:
		return m.askToResume(press)
	case verb == app.Jump:
		return m.jump(a)
	case verb == app.Interrupt:
		return m.interrupt(a, press.interrupting == a.Key())
	case verb == app.Send && m.can(a, control.ActionSend):
		m.askForPrompt(a)
	case verb == app.Send:
		m.request.restartGuard(m.now) // the prompt's letters may follow
	case verb == app.Seen:
		m.list.advance(a.Key())
		return m.save(app.Action{Verb: verb}, a)
	case view.IsRemote(&a):
		m.say("It runs on another host, so it is read-only here.")
	case verb == app.Stop:
		return m.askToStop(a)
	case verb == app.Name:
		m.askForName(a)
	default:
		m.say(view.ActionOf(verb).Done + ": " + a.Label)
		return m.save(app.Action{Verb: verb}, a)
	}
	return nil
}

// goBack undoes one thing: the replies so far, else the zoom, else the filter and the page.
func (m *model) goBack() {
	switch r := &m.request; {
	case r.visible && len(r.replies)+len(r.picked) > 0:
		r.replies, r.picked, r.whole, m.pane.top = nil, nil, false, 0
	case m.pane.zoomed:
		m.pane.zoomed = false
	default:
		m.pane.page, m.pane.top = summaryPage, 0
		m.list.search("")
	}
}

func (m *model) turnPage(key string) {
	p := &m.pane
	switch {
	case key == "w" && p.page == whyPage && p.drawn:
		p.turnTo(summaryPage)
	case key == "w":
		p.turnTo(whyPage)
	case key == "left", key == "h":
		p.turnTo(p.page - 1)
	default:
		p.turnTo(p.page + 1)
	}
}

func (m *model) scrollPane(key string) {
	by := max(1, m.pane.height/2)
	if key == "K" || key == "shift+up" {
		by = -by
	}
	m.pane.scroll(by)
}

func (m *model) hasDiff() bool {
	a, _ := m.list.selection()
	changes := m.git.checkouts[a.Worktree.Path]
	return changes.Checkout != nil && changes.Changes != nil && len(changes.Files) > 0
}
