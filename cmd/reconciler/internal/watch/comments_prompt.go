package watch

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/subprocess"
)

// promptPanel shows the comments as the one prompt that would be sent. The mouse selects text in it.
type promptPanel struct {
	changes *changesPanel
	top     int
}

func (p *promptPanel) polls(m *model) []poll { return p.changes.polls(m) }

func (p *promptPanel) move(_ *model, by int) { p.top += by }

// current returns the review, if it is of the comments as they are.
func (p *promptPanel) current() (_ app.Review, known bool) {
	s := p.changes.comments
	return s.review.Review, s.review.edits == s.edits
}

func (p *promptPanel) draw(m *model, _, height int) []line {
	lines := []line{rule(table.Count(len(p.changes.comments.all), "comment")+" for "+p.changes.agent.Label, m.width)}
	review, known := p.current()
	if !known {
		return append(lines, paragraph("Reading…", table.Faint, m.width)...)
	}
	if review.CannotSend != "" {
		lines = append(lines, paragraph("They cannot be sent from here: "+review.CannotSend+"\nc copies them.", table.Alert, m.width)...)
		lines = append(lines, nil)
	}
	return append(lines, window(paragraph(review.Prompt, table.Plain, m.width), &p.top, height-len(lines), "")...)
}

func (p *promptPanel) bindings(m *model) []binding {
	s := p.changes.comments
	review, known := p.current()
	unready := when(!known, "The prompt is not ready yet.")
	whyNot := unready
	switch {
	case s.sending:
		whyNot = "The agent has not yet confirmed the prompt."
	case known && review.CannotSend != "":
		whyNot = "They cannot be sent from here. c copies them."
	}
	return []binding{
		{keys: keys("enter"), help: "send the prompt", hint: when(whyNot == "", "send"), whyNot: whyNot, run: func(keyPress) tea.Cmd { return p.send(m, review) }},
		{keys: keys("c"), help: "copy the prompt", hint: when(known, "copy"), whyNot: unready, run: func(keyPress) tea.Cmd { return m.copy(review.Prompt) }},
		{keys: keys("d"), help: "delete all the comments", hint: "delete all", run: do(func() {
			m.close(p)
			m.deleteComments(s, s.all...)
		})},
	}
}

// send keeps the comments until the agent has confirmed the prompt.
func (p *promptPanel) send(m *model, review app.Review) tea.Cmd {
	s, a, from := p.changes.comments, p.changes.agent, m.caller()
	s.sending = true
	m.notice = faint("Waiting for " + a.Label + "…")
	return background(func() (app.Outcome, error) {
		return m.Backend.Do(m.ctx, from, app.Action{Verb: app.Send, Agents: []agent.Agent{a}, Text: review.Prompt})
	}, func(outcome app.Outcome, err error) tea.Cmd {
		s.sending = false
		m.polls.refreshes++
		if err != nil {
			m.fail(fmt.Errorf("%s: %w\nYour comments are kept", a.Label, err))
			return nil
		}
		s.remove(review.Comments)
		m.close(p)
		m.succeed(joinWords("; ", "Sent "+table.Count(len(review.Comments), "comment")+" to "+a.Label, outcome.Note))
		return nil
	})
}

// copy gives text to the terminal's clipboard, which works over ssh but which many terminals ignore, and to
// the programs that have one.
func (m *model) copy(text string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(text), m.inBackground("Copying…", func() (string, error) {
		took := copyWithPrograms(m.ctx, m.Backend.Config.Env, text)
		if took == "" {
			return "Asked the terminal to copy it. If it did not, select the text with the mouse.", nil
		}
		return "Copied to " + took + ".", nil
	}))
}

// copyWithPrograms returns what has taken the text, or "".
func copyWithPrograms(ctx context.Context, env config.Env, text string) (took string) {
	run := func(usable bool, argv ...string) bool {
		_, err := exec.LookPath(argv[0])
		return usable && err == nil && subprocess.Command{Argv: argv, Env: env, Stdin: text, Timeout: 2 * time.Second}.Run(ctx) == nil
	}
	hasX := env.Get("DISPLAY") != ""
	inClipboard := run(env.Get("SSH_CONNECTION") == "", "pbcopy") || run(env.Get("WAYLAND_DISPLAY") != "", "wl-copy") ||
		run(hasX, "xclip", "-selection", "clipboard") || run(hasX, "xsel", "--clipboard", "--input")
	inTmux := run(env.Get("TMUX") != "", "tmux", "load-buffer", "-w", "-")
	return joinWords(" and ", when(inClipboard, "the clipboard"), when(inTmux, "tmux's paste buffer"))
}
