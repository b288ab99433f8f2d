package watch

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// located is a tab whose selection is in a folder.
type located interface {
	folder() string
}

// askToStart starts in the selection's repository, or else in that of the view's own folder.
func (m *model) askToStart(keyPress) tea.Cmd {
	n := app.NewAgent{Name: m.failedStart.Name, Tool: cmp.Or(m.failedStart.Tool, m.Backend.Config.Sessions.Tool)}
	a, _ := m.list.selection()
	here, _ := os.Getwd()
	n.Dir = when(!view.IsRemote(&a), a.Worktree.Path)
	if tab, ok := m.front().(located); ok {
		n.Dir = tab.folder()
	}
	n.Dir = cmp.Or(n.Dir, here)
	label := func() string { return "New " + n.Tool + " from " + agent.Printable(filepath.Base(n.Dir)) + ", named: " }
	in := m.ask(field{label: label(), initial: n.Name, hints: []string{"enter go on", "tab other tool", "esc cancel"}})
	in.tab = func() {
		tools := catalogue.Resumable()
		n.Tool = tools[(slices.Index(tools, n.Tool)+1)%len(tools)]
		in.label = label()
	}
	in.submit = func(text string) (tea.Cmd, error) {
		n.Name = strings.TrimSpace(text)
		if n.Name != "" {
			m.askForFirstPrompt(n)
		}
		return nil, nil
	}
	return nil
}

// askForFirstPrompt keeps the prompt as a draft until the agent has it.
func (m *model) askForFirstPrompt(n app.NewAgent) {
	key := draftKey{purpose: firstPromptInput}
	m.ask(field{
		label: "First prompt: ", initial: m.drafts[key], multiline: true, hints: []string{"enter start", "esc cancel", "ctrl+j new line"},
		cancelled: func(text string) { m.drafts[key] = text },
		submit: func(text string) (tea.Cmd, error) {
			n.Prompt = text
			delete(m.drafts, key)
			m.failedStart = app.NewAgent{}
			asked := m.lastKey
			m.notice = faint("Starting " + n.Name + "…")
			from := m.caller()
			start := func() (app.Launched, error) { return m.Backend.Start(m.ctx, from, n) }
			return background(start, func(launched app.Launched, err error) tea.Cmd {
				if err != nil {
					m.drafts[key], m.failedStart = text, n
					m.fail(err)
					return nil
				}
				if m.lastKey.Equal(asked) && m.showsAgents() { // else the user has gone on to something else
					m.showAgent(launched.Agent.ID)
				}
				m.succeed(joinWords("; ", "Started: "+n.Name, strings.Join(launched.Notes, "; ")))
				return nil
			}), nil
		},
	})
}
