package watch

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// purpose is what a text for an agent is.
type purpose int

const (
	promptInput purpose = iota
	firstPromptInput
	denyInput
	replyInput
)

// draftKey says whose a draft is. Drafts are kept in memory only.
type draftKey struct {
	agent agent.Key
	purpose
}

// draft is a text on its way to an agent.
type draft struct {
	draftKey
	text string
}

func (m *model) renameDrafts(renamed map[agent.Key]agent.Key) {
	for key, text := range m.drafts {
		if to, ok := renamed[key.agent]; ok {
			delete(m.drafts, key)
			m.drafts[draftKey{to, key.purpose}] = text
		}
	}
	if m.input == nil {
		return
	}
	if to, ok := renamed[m.input.agent]; ok {
		m.input.agent = to
	}
}

// listed returns an agent as it is now.
func (m *model) listed(key agent.Key) (agent.Agent, error) {
	agents := slices.Concat(m.latest.local, m.list.agents)
	i := slices.IndexFunc(agents, func(a agent.Agent) bool { return a.Key() == key })
	if i < 0 {
		return agent.Agent{}, errors.New("that agent has ended; nothing was sent")
	}
	return agents[i], nil
}

func (m *model) shortLabel(a agent.Agent) string {
	return ansi.Truncate(agent.Printable(a.Label), max(m.width/4, 12), "…")
}

// askForDraft opens a field that stays with an agent, and keeps its text at Esc.
func (m *model) askForDraft(a agent.Agent, p purpose, f field, submit func(agent.Agent, *draft) (tea.Cmd, error)) {
	f.initial, f.multiline = m.drafts[draftKey{a.Key(), p}], true
	delete(m.drafts, draftKey{a.Key(), p})
	in := m.ask(f)
	in.agent = a.Key()
	in.cancelled = func(text string) { m.drafts[draftKey{in.agent, p}] = text }
	in.submit = func(text string) (tea.Cmd, error) {
		a, err := m.listed(in.agent)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(text) == "" {
			text = ""
		}
		return submit(a, &draft{draftKey{in.agent, p}, text})
	}
}

func (m *model) askForPrompt(a agent.Agent) {
	f := field{label: "To " + m.shortLabel(a) + ": ", hints: []string{"enter send", "esc later", "ctrl+j new line"}}
	m.askForDraft(a, promptInput, f, func(a agent.Agent, typed *draft) (tea.Cmd, error) {
		if typed.text == "" {
			return nil, nil
		}
		return m.act(a, view.ActionOf(app.Send).Done, typed, false, app.Action{Verb: app.Send, Text: typed.text}), nil
	})
}

func (m *model) askToDeny(a agent.Agent) {
	f, request := field{label: "Deny " + m.shortLabel(a) + ", saying: ", hints: []string{"enter deny", "esc cancel"}}, m.request.ID
	m.askForDraft(a, denyInput, f, func(a agent.Agent, typed *draft) (tea.Cmd, error) {
		return m.answer(a, control.Answer{Request: request, Deny: true, Message: typed.text}, "Denied", typed), nil
	})
}

func (m *model) askForReply(a agent.Agent) {
	f, request := field{label: "Answer " + m.shortLabel(a) + ": ", hints: []string{"enter answer", "esc cancel"}}, m.request.ID
	m.askForDraft(a, replyInput, f, func(a agent.Agent, typed *draft) (tea.Cmd, error) {
		switch {
		case typed.text == "":
			return nil, nil
		case m.request.agent != a.Key() || m.request.ID != request:
			return nil, control.ErrStale
		}
		return m.addReply(a, control.Reply{Text: typed.text}, typed), nil
	})
}

func (m *model) askForName(a agent.Agent) {
	in := m.ask(field{label: "Name " + m.shortLabel(a) + ": ", initial: a.Name, hints: []string{"enter save", "esc cancel"}})
	in.agent = a.Key()
	in.submit = func(text string) (tea.Cmd, error) {
		name := strings.TrimSpace(text)
		a, err := m.listed(in.agent)
		if err == nil && name != "" {
			err = agent.CheckName(name)
		}
		if err != nil {
			return nil, err
		}
		return m.save(app.Action{Verb: app.Name, Text: name}, a), nil
	}
}
