package watch

import (
	"context"
	"errors"
	"math"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// jobPanel shows the progress and the result of a land or a removal. Closing it leaves the job running.
type jobPanel struct {
	// subject is the worktree's path, and its key in [model.jobs].
	title, subject string
	// agent is the one to tell of a failure.
	agent agent.Agent
	// job is nil if the plan was refused.
	job   *app.Job
	state app.JobState

	top int
	// scrolled means that the user has left the end, which is otherwise kept in sight.
	scrolled bool
}

type jobMsg struct {
	panel *jobPanel
	state app.JobState
}

func (msg jobMsg) apply(*model) {
	if !msg.panel.state.Done {
		msg.panel.state = msg.state
	}
}

func (m *model) startJob(p *jobPanel, proposal app.Proposal) tea.Cmd {
	p.job = m.Backend.StartJob(m.ctx, proposal)
	m.polls.running.Go(func() { <-p.job.Ended }) // so that quitting waits for its cleanup
	m.jobs[p.subject] = p
	m.open(p)
	return func() tea.Msg {
		<-p.job.Ended
		return finish(func() tea.Cmd {
			m.endJob(p)
			return nil
		})
	}
}

func (m *model) endJob(p *jobPanel) {
	p.state, p.scrolled = p.job.State(), false
	m.polls.refreshes++
	switch {
	case m.isOpen(p):
	case p.state.Error != "":
		m.fail(errors.New(p.title + ": " + p.state.Error + "; the same key shows more"))
	default:
		delete(m.jobs, p.subject)
		m.succeed(p.title + ": " + joinWords(" ", p.state.Steps[max(0, len(p.state.Steps)-3):]...))
	}
}

func (p *jobPanel) closed(m *model) {
	if p.state.Done && m.jobs[p.subject] == p {
		delete(m.jobs, p.subject)
	}
}

func (p *jobPanel) polls(*model) []poll {
	if p.state.Done {
		return nil
	}
	read := func(context.Context) tea.Msg {
		state := p.job.State()
		state.Done = false // endJob says so
		return jobMsg{p, state}
	}
	return []poll{{p, read, pace{shortest: 100 * time.Millisecond, longest: 500 * time.Millisecond}}}
}

func (p *jobPanel) draw(m *model, _, height int) []line {
	var output, result, prompt []line
	for _, text := range p.state.Output {
		output = append(output, hanging(faint(" │ "), faint(text), m.width)...)
	}
	switch {
	case p.state.Error != "":
		result = paragraph(p.state.Error, table.Red, m.width)
	case p.state.Done:
		result = paragraph("Done.", table.Green, m.width)
	default:
		result = paragraph("Working… It goes on if you go back, and is cancelled if you quit.", table.Faint, m.width)
	}
	if p.offersToTell() {
		prompt = append(paragraph("t tells the agent:", bold, m.width), paragraph(p.state.Prompt, table.Plain, m.width)...)
	}
	above := append(paragraph(p.title, table.Alert, m.width), nil)
	if !p.scrolled {
		p.top = math.MaxInt32
	}
	return append(above, window(stack(planLines(p.state.Steps, m.width), output, result, prompt), &p.top, height-len(above), "")...)
}

func (p *jobPanel) offersToTell() bool { return p.state.Prompt != "" && p.agent.State != agent.Gone }

func (p *jobPanel) move(_ *model, by int) { p.top, p.scrolled = p.top+by, true }

func (p *jobPanel) bindings(m *model) []binding {
	if !p.state.Done {
		return []binding{{keys: keys("x"), help: "cancel it", hint: "cancel", run: do(p.job.Cancel)}}
	}
	if !p.offersToTell() {
		return nil
	}
	return []binding{{keys: keys("t"), help: "send this to the agent", hint: "tell the agent", run: func(keyPress) tea.Cmd {
		a, err := m.listed(p.agent.Key())
		if err != nil {
			m.fail(err)
			return nil
		}
		m.close(p)
		return m.act(a, view.ActionOf(app.Send).Done, nil, false, app.Action{Verb: app.Send, Text: p.state.Prompt})
	}}}
}
