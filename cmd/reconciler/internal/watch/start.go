package watch

import (
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// askToStart starts in the selected agent's repository, or else in that of the view's own folder.
func (m *model) askToStart(keyPress) tea.Cmd {
	var n app.NewAgent
	n.Dir, _ = os.Getwd()
	a, _ := m.list.selection()
	if a.Worktree.Path != "" && !view.IsRemote(&a) {
		n.Dir = a.Worktree.Path
	}
	m.ask(field{
		label: "New " + m.Backend.Config.Sessions.Tool + " from " + agent.Printable(filepath.Base(n.Dir)) + ", named: ",
		hints: []string{"enter go on", "esc cancel"},
		submit: func(text string) (tea.Cmd, error) {
			n.Name = strings.TrimSpace(text)
			if n.Name != "" {
				m.askForFirstPrompt(n)
			}
			return nil, nil
		},
	})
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
			m.notice = faint("Starting " + n.Name + "…")
			from := m.caller()
			start := func() (app.Launched, error) { return m.Backend.Start(m.ctx, from, n) }
			return background(start, func(launched app.Launched, err error) tea.Cmd {
				if err != nil {
					m.drafts[key] = text
					m.fail(err)
					return nil
				}
				m.succeed(joinWords("; ", "Started: "+n.Name, strings.Join(launched.Notes, "; ")))
				return nil
			}), nil
		},
	})
}
