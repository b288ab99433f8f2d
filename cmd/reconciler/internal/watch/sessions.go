package watch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// stopping is a stop that waits for its key again.
type stopping struct {
	agent agent.Key
	// inTurn means that the user has been told that it is in a turn.
	inTurn bool
}

// stop first shows what it would end. It asks once more for an agent that is in a turn.
func (m *model) stop(a agent.Agent, asked stopping) tea.Cmd {
	from := m.caller()
	return func() tea.Msg {
		next, question := stopping{agent: a.Key()}, ""
		var err error
		if asked.agent == a.Key() {
			_, err = m.Backend.Do(m.ctx, from, app.Action{Verb: app.Stop, Agents: []agent.Agent{a}, Confirmed: asked.inTurn})
		} else {
			question, err = m.stopQuestion(a)
		}
		if errors.Is(err, app.ErrInTurn) {
			next.inTurn, question, err = true, a.Label+" is in the middle of a turn. Press X again to stop it anyway.", nil
		}
		return finish(func() tea.Cmd {
			switch {
			case err != nil:
				m.fail(err)
			case question != "":
				m.stopping, m.notice = next, table.Cell{Text: question, Style: table.Alert}
			default:
				m.notice = table.Cell{Text: "Stopped: " + a.Label + ". O opens it again.", Style: table.Green}
			}
			return nil
		})
	}
}

func (m *model) stopQuestion(a agent.Agent) (string, error) {
	plans, err := m.Backend.PlanStop(m.ctx, a)
	if err != nil {
		return "", err
	}
	return joinWords(": ", "Press X again to stop "+a.Label, view.Processes(plans[0].Processes)) + ". A draft that was not sent is lost.", nil
}

// inBackground runs something slow, and then shows its result in the footer.
func (m *model) inBackground(waiting string, run func() (string, error)) tea.Cmd {
	m.notice = faint(waiting)
	return func() tea.Msg {
		said, err := run()
		return finish(func() tea.Cmd {
			m.say(said)
			if err != nil {
				m.fail(err)
			}
			return nil
		})
	}
}

// showProcesses says what the selected agent runs, and what ended agents have left.
func (m *model) showProcesses(keyPress) tea.Cmd {
	a, _ := m.list.selection()
	return m.inBackground("Reading processes…", func() (string, error) {
		found, err := m.Backend.Processes(m.Backend.Snapshot(m.ctx, app.Query{}), reconcile.Filter{})
		var lines []string
		for _, g := range found.Agents {
			if g.ID == a.ID && !view.IsRemote(&a) && len(g.Processes) > 0 {
				lines = append(lines, fmt.Sprintf("%s: %s, %.0f%% CPU: %s", g.Label, view.Bytes(g.MemoryBytes), g.CPUPercent, view.Processes(g.Processes)))
			}
		}
		if len(found.Leftovers) > 0 {
			lines = append(lines, "Left by ended agents: "+view.Processes(found.Leftovers)+". `reconciler stop --leftovers` ends them.")
		}
		return cmp.Or(strings.Join(lines, "\n"), "No process of its own runs here."), err
	})
}

// askToResume offers the selected agent, if it has ended.
func (m *model) askToResume(keyPress) tea.Cmd {
	m.openInput(resumeInput, agent.Agent{})
	if a, _ := m.list.selection(); slices.Contains(view.RowOf(&a).Actions, app.Resume) {
		m.input.before = a.ID.Short()
	}
	snapshot := m.latest.Snapshot
	return m.inBackground("", func() (string, error) {
		var lines []string
		for i, rows := range [][]agent.Agent{snapshot.Lost, m.Backend.Stopped(snapshot)} {
			var labels []string
			for _, a := range rows {
				labels = append(labels, a.Label)
			}
			if len(labels) > 0 {
				lines = append(lines, [...]string{"Lost: ", "Stopped: "}[i]+strings.Join(labels, ", "))
			}
		}
		return strings.Join(lines, "\n"), nil
	})
}

// resume opens the session that a word means or, with no word, all that are lost.
func (m *model) resume(word string) tea.Cmd {
	from, action := m.caller(), app.Action{Verb: app.Resume}
	if word == "" && len(m.latest.Lost) == 0 {
		m.say("No session is lost.")
		return nil
	}
	return m.inBackground("Resuming…", func() (string, error) {
		if word != "" {
			a, err := m.Backend.FindResumable(m.ctx, m.Backend.Snapshot(m.ctx, app.Query{}), word)
			if err != nil {
				return "", err
			}
			action.Agents = []agent.Agent{a}
		}
		outcome, err := m.Backend.Do(m.ctx, from, action)
		return joinWords("; ", view.ActionOf(app.Resume).Done, outcome.Note), err
	})
}

// askToStart starts in the selected agent's repository, or else in that of the view's own folder.
func (m *model) askToStart(keyPress) tea.Cmd {
	m.starting = app.NewAgent{}
	m.starting.Dir, _ = os.Getwd()
	if a, _ := m.list.selection(); a.Worktree.Path != "" && !view.IsRemote(&a) {
		m.starting.Dir = a.Worktree.Path
	}
	m.openInput(newNameInput, agent.Agent{})
	m.input.label = "New " + m.Backend.Config.Sessions.Tool + " from " + agent.Printable(filepath.Base(m.starting.Dir)) + ", named: "
	return nil
}

// submitSession takes the text of a field that is about no listed agent.
func (m *model) submitSession(in *input) tea.Cmd {
	word := strings.TrimSpace(in.text())
	switch {
	case in.purpose == resumeInput:
		return m.resume(word)
	case in.purpose == newNameInput && word == "":
		return nil
	case in.purpose == newNameInput:
		m.starting.Name = word
		m.openInput(newPromptInput, agent.Agent{})
		return nil
	}
	n, from := m.starting, m.caller()
	n.Prompt = in.text()
	m.keepDraft(in) // until the agent has it
	m.notice = faint("Starting " + n.Name + "…")
	return func() tea.Msg {
		launched, err := m.Backend.Start(m.ctx, from, n)
		return finish(func() tea.Cmd {
			if err != nil {
				m.fail(err)
				return nil
			}
			delete(m.drafts, in.draftKey)
			m.notice = table.Cell{Text: joinWords("; ", "Started: "+n.Name, strings.Join(launched.Notes, "; ")), Style: table.Green}
			return nil
		})
	}
}
