package watch

import (
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

const requestChanged = "The request on screen has just changed, so that key did nothing."

// can reports whether an agent takes an action now. If not, it says why.
func (m *model) can(a agent.Agent, action control.Action) bool {
	_, known := m.peek(a)
	whyNot := m.whyNot(app.Verb(action), new(view.RowOf(&a)))
	switch {
	case m.acting[a.Key()]:
		m.say("The agent has not yet confirmed your last action.")
	case whyNot != "":
		m.say(whyNot)
	case !known && action == control.ActionAnswer: // the controller checks the others again
		m.say(requestChanged)
	default:
		return true
	}
	return false
}

// answerBindings are the keys that answer a request. The footer has those that suit the one on screen.
func (m *model) answerBindings(a agent.Agent) []binding {
	r := &m.request
	peek, _ := m.peek(a)
	question, isQuestion := r.question()
	answerable := r.visible && r.ID != "" && slices.Contains(peek.Can, control.ActionAnswer)
	readable := answerable && !peek.Hidden
	read := readable && r.whole && r.CannotApprove == ""
	choices := "1-9"
	if read && len(question.Choices) > 0 {
		choices = fmt.Sprintf("1-%d", min(len(question.Choices), 9))
	}
	answer := func(press keyPress) tea.Cmd { return m.pressToAnswer(a, press.key, press.guarded) }
	bindings := []binding{
		{keys: keys("y"), help: "approve this once", hint: when(read && !isQuestion, "approve") + when(read && len(r.picked) > 0, "answer"), run: answer},
		{keys: keys("1 2 3 4 5 6 7 8 9"), label: choices, help: "choose", hint: when(read && len(question.Choices) > 0, "choose"), run: answer},
		{keys: keys("a"), help: "type an answer", hint: when(read && isQuestion, "type"), run: answer},
		{keys: keys("n"), help: "deny, with a message", hint: when(answerable && r.CannotDeny == "", "deny"), run: answer},
		{keys: keys("]"), help: "next request", hint: when(answerable && len(peek.Queued) > 0, "next request"), run: do(m.nextRequest)},
	}
	for i := range bindings {
		bindings[i].section = answerSection
	}
	switch {
	case !readable || r.whole:
		return bindings
	case m.pane.zoomed:
		return slices.Insert(bindings, 0, binding{keys: keys("down"), label: "↓", hint: "read on", run: do(func() { m.pane.scroll(1) })})
	}
	return slices.Insert(bindings, 0, binding{keys: keys("z"), hint: "read all", run: do(func() { m.pane.zoomed = true })})
}

// pressToAnswer handles y, n, a and the digits. guarded says that the key came too soon after the request.
func (m *model) pressToAnswer(a agent.Agent, key string, guarded bool) tea.Cmd {
	r := &m.request
	if !m.can(a, control.ActionAnswer) {
		return nil
	}
	peek, _ := m.peek(a)
	question, isQuestion := r.question()
	switch {
	case !r.visible || r.agent != a.Key():
		m.pane.turnTo(summaryPage)
		m.pane.zoomed = m.pane.zoomed || m.height < 3*minPaneHeight
		m.say("Read the request first.")
	case guarded:
		m.notice = table.Cell{Text: requestChanged, Style: table.Alert}
	case r.ID == "":
		m.say("Only its own keyboard can answer this request.")
	case key == "n" && r.CannotDeny != "":
		m.say("It cannot be denied from here: " + r.CannotDeny + ".")
	case key == "n":
		m.askToDeny(a)
	case peek.Hidden:
		m.say("What is hidden cannot be approved here. Enter jumps there.")
	case r.CannotApprove != "":
		m.say("It cannot be approved from here: " + r.CannotApprove + ".")
	case !r.whole:
		m.pane.zoomed = true
		m.say("Part of the request was cut off. Read to its end, then answer.")
		r.restartGuard(m.now)
	case !isQuestion && key == "y":
		return m.answer(a, control.Answer{Request: r.ID, Approve: true}, "Approved", nil)
	case !isQuestion:
		m.say("y approves this request, and n denies it.")
	case key == "a":
		m.askForReply(a)
	default:
		return m.choose(a, question, key)
	}
	return nil
}

// choose takes a digit, or the y that ends a question with several choices.
func (m *model) choose(a agent.Agent, question control.Question, key string) tea.Cmd {
	r := &m.request
	switch choice := int(key[0] - '0'); {
	case key == "y" && len(r.picked) > 0:
		return m.addReply(a, control.Reply{Choices: r.picked}, nil)
	case key == "y" || choice > len(question.Choices):
		m.say("Pick a choice by its number, or press a to type an answer.")
	case !question.Multiple:
		return m.addReply(a, control.Reply{Choices: []int{choice}}, nil)
	case slices.Contains(r.picked, choice):
		r.picked = slices.DeleteFunc(slices.Clone(r.picked), func(picked int) bool { return picked == choice })
	default:
		r.picked = append(r.picked, choice)
	}
	return nil
}

// addReply moves on to the next question. After the last it sends all the replies.
func (m *model) addReply(a agent.Agent, reply control.Reply, typed *draft) tea.Cmd {
	r := &m.request
	replies := append(slices.Clone(r.replies), reply)
	if len(replies) == len(r.Questions) {
		return m.answer(a, control.Answer{Request: r.ID, Replies: replies}, "Answered", typed)
	}
	r.replies, r.picked, r.whole, m.pane.top = replies, nil, false, 0
	r.restartGuard(m.now)
	return nil
}

func (m *model) answer(a agent.Agent, answer control.Answer, done string, typed *draft) tea.Cmd {
	peek, _ := m.peek(a)
	return m.act(a, done, typed, len(peek.Queued) == 0, app.Action{Verb: app.Answer, Answer: answer})
}

// interrupt asks for the key twice, since the selection can move to another agent when one ends.
func (m *model) interrupt(a agent.Agent, confirmed bool) tea.Cmd {
	if !m.can(a, control.ActionInterrupt) {
		return nil
	}
	if !confirmed {
		m.interrupting = a.Key()
		m.notice = table.Cell{Text: "Press x again to interrupt " + a.Label + ".", Style: table.Alert}
		return nil
	}
	return m.act(a, view.ActionOf(app.Interrupt).Done, nil, false, app.Action{Verb: app.Interrupt})
}

// act does something to an agent in the background. If that fails, what was typed for it is kept as a
// draft. If it succeeds and movesOn is set, the selection moves on.
func (m *model) act(a agent.Agent, done string, typed *draft, movesOn bool, action app.Action) tea.Cmd {
	from, title := m.caller(), a.Label
	action.Agents = []agent.Agent{a}
	m.acting[a.Key()] = true
	m.notice = faint("Waiting for " + title + "…")
	return func() tea.Msg {
		outcome, err := m.Backend.Do(m.ctx, from, action)
		return finish(func() tea.Cmd {
			delete(m.acting, a.Key())
			m.polls.refreshes++
			if err != nil && typed != nil && typed.text != "" {
				m.drafts[typed.draftKey] = typed.text
				err = errors.Join(err, errors.New("your text is kept as a draft"))
			}
			if err != nil {
				m.fail(fmt.Errorf("%s: %w", title, err))
				return nil
			}
			m.succeed(joinWords("; ", done+": "+title, outcome.Note))
			if movesOn && m.input == nil {
				m.list.advance(a.Key())
				m.pane.zoomed = false
			}
			return nil
		})
	}
}

// nextRequest turns to the agent's next open request.
func (m *model) nextRequest() {
	a, _ := m.list.selection()
	peek, _ := m.peek(a)
	if requests := peek.Requests(); len(requests) > 1 {
		at := slices.IndexFunc(requests, func(open control.Request) bool { return open.ID == m.request.ID })
		m.request.chosen = requests[(at+1)%len(requests)].ID
	}
}
