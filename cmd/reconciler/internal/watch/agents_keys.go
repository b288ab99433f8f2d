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
	l := &m.list
	marking := markBindings(&l.listControls, l.rows, l.at, identifyAgent, func() { l.move(1) })
	a, selected := l.selection()
	switch {
	case !selected:
		return m.agentListBindings()
	case len(l.marks) > 0:
		return slices.Concat(m.markedBindings(), marking, m.agentListBindings(), m.actionBindings(a), m.lookBindings(a))
	}
	bindings := slices.Concat(m.answerBindings(a), m.actionBindings(a), m.lookBindings(a), m.agentListBindings(), marking)
	// A narrow footer drops the last hints, which should be those that are needed least.
	last := keys("conversation land stop filter page mark sort zoom mute unmute name")
	slices.SortStableFunc(bindings, func(a, b binding) int { return slices.Index(last, a.hint) - slices.Index(last, b.hint) })
	return bindings
}

func (m *model) agentListBindings() []binding {
	bindings := m.list.listBindings(m, len(m.list.rows) > 0)
	if m.pane.zoomed {
		bindings = slices.Insert(bindings, 0, binding{keys: keys("/"), run: do(func() {
			m.pane.zoomed = false
			m.list.askToFilter(m)
		})})
	}
	hint := when(m.list.isSet(), "clear")
	if m.pane.zoomed {
		hint = "back"
	}
	return slices.Insert(bindings, 0, binding{keys: keys("esc"), section: moveSection, help: "back; clear marks or filter", hint: hint, run: do(m.goBack)})
}

// whyNot says why an action cannot be done to a row now.
func (m *model) whyNot(verb app.Verb, r *view.Row) string {
	peek, known := m.peek(*r.Agent)
	if known {
		return r.WhyNot(verb, &peek)
	}
	if verb == app.Send || verb == app.Interrupt || verb == app.Answer {
		if err := m.Backend.Control.CheckOn(); err != nil {
			return view.Sentence(err.Error())
		}
	}
	return r.WhyNot(verb, nil)
}

// actionBindings has a key for each of [view.Actions].
func (m *model) actionBindings(a agent.Agent) (bindings []binding) {
	peek, _ := m.peek(a)
	row := view.RowOf(&a)
	for _, action := range view.Actions() {
		offered := row.Offers(action.Verb, peek.Can) && (action.Verb != app.Jump || a.State != agent.Gone)
		if !offered && (action.Verb == app.Mute || action.Verb == app.Unmute) { // they share a key
			continue
		}
		hint := string(action.Verb)
		if action.Verb == app.Send && m.drafts[draftKey{a.Key(), promptInput}] != "" {
			hint = "draft"
		}
		whyNot := when(action.Verb != app.Seen, m.whyNot(action.Verb, &row)) // Space also goes on to the next
		bindings = append(bindings, binding{
			keys: keys(action.Key), help: action.Help, hint: when(offered || whyNot != "" && action.Verb == expectedVerb(&a), hint), whyNot: whyNot,
			run: func(press keyPress) tea.Cmd { return m.begin(action.Verb, a, press) },
		})
	}
	return bindings
}

// expectedVerb is what a person is most likely to want of an agent, so the footer says why if it cannot be done. The
// pane says that of a request.
func expectedVerb(a *agent.Agent) app.Verb {
	switch a.State {
	case agent.Gone:
		return app.Resume
	case agent.Working:
		return app.Interrupt
	case agent.NeedsInput:
		return ""
	default:
		return app.Send
	}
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

// begin starts an action on an agent, or asks for what it needs first.
func (m *model) begin(verb app.Verb, a agent.Agent, press keyPress) tea.Cmd {
	switch {
	case verb == app.Resume:
		return m.resume([]agent.Agent{a}, false)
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
	case verb == app.Stop:
		return m.askToStop(a)
	case verb == app.Land:
		return m.askToLand(a, app.LandOptions{})
	case verb == app.SendChecks:
		m.askToSendChecks(a)
	case verb == app.Name:
		m.askForName(a)
	default:
		m.succeed(view.ActionOf(verb).Done + ": " + a.Label)
		return m.save(app.Action{Verb: verb}, a)
	}
	return nil
}

// goBack undoes one thing: the replies so far, else the zoom, else the page and what is set for the list.
func (m *model) goBack() {
	r := &m.request
	switch {
	case r.visible && len(r.replies)+len(r.picked) > 0:
		r.replies, r.picked, r.whole, m.pane.top = nil, nil, false, 0
	case m.pane.zoomed:
		m.pane.zoomed = false
	default:
		m.pane.page, m.pane.top = summaryPage, 0
		m.list.undo()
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
