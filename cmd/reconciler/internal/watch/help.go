package watch

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// hints are the footer's keys, in order of importance: a narrow screen drops the last ones.
func (m *model) hints() []string {
	a, selected := m.list.selection()
	switch {
	case m.input != nil:
		return [...][]string{
			filterInput: {"enter keep", "esc clear"},
			nameInput:   {"enter save", "esc cancel"},
			promptInput: {"enter send", "esc later", "ctrl+j new line"},
			denyInput:   {"enter deny", "esc cancel"},
			replyInput:  {"enter answer", "esc cancel"},
		}[m.input.purpose]
	case m.showHelp:
		return []string{"esc back"}
	case m.tools.plan != nil:
		return []string{"y apply", "n cancel", "↑↓ scroll"}
	case m.onTools && len(m.tools.all) > 0 && m.tools.all[m.tools.at].Drifted:
		return []string{"m repair", "enter toggle", "tab agents", "q quit"}
	case m.onTools:
		return []string{"enter toggle", "tab agents", "q quit"}
	case !selected:
		return []string{"tab integrations", "q quit"}
	}
	return m.agentHints(a)
}

// agentHints offers only what the agent can take now.
func (m *model) agentHints(a agent.Agent) []string {
	peek, _ := m.peek(a)
	hints := m.answerHints(peek)
	add := func(hint string, fits bool) {
		if fits {
			hints = append(hints, hint)
		}
	}
	changes := m.git.checkouts[a.Worktree.Path]
	hasDraft := m.drafts[draftKey{a.Key(), promptInput}] != ""
	add("esc back", m.pane.zoomed)
	add("enter jump", true)
	add("space seen", a.Unseen)
	add("s send", slices.Contains(peek.Can, control.ActionSend) && !hasDraft)
	add("s draft", slices.Contains(peek.Can, control.ActionSend) && hasDraft)
	add("x interrupt", slices.Contains(peek.Can, control.ActionInterrupt))
	add("D diff", changes.Checkout != nil && changes.Changes != nil && len(changes.Files) > 0)
	add("←→ page", m.pane.drawn)
	add("z zoom", !m.pane.zoomed)
	add("R name", true)
	add("m mute", !a.Muted)
	add("m unmute", a.Muted)
	return append(hints, "/ filter", "tab integrations", "q quit")
}

func (m *model) answerHints(peek control.Peek) (hints []string) {
	r := &m.request
	question, isQuestion := r.question()
	choose := fmt.Sprintf("1-%d choose", min(len(question.Choices), 9))
	switch {
	case !r.visible || r.ID == "" || !slices.Contains(peek.Can, control.ActionAnswer):
		return nil
	case peek.Hidden:
	case !r.whole && m.pane.zoomed:
		hints = []string{"↓ read on"}
	case !r.whole:
		hints = []string{"z read all"}
	case !isQuestion:
		hints = []string{"y approve"}
	case len(question.Choices) == 0:
		hints = []string{"a answer"}
	case len(r.picked) > 0:
		hints = []string{"y answer", choose}
	default:
		hints = []string{choose, "a type"}
	}
	if hints = append(hints, "n deny"); len(peek.Queued) > 0 {
		hints = append(hints, "] next request")
	}
	return hints
}

// helpPage lists the keys and the marks, in as many columns as fit.
func helpPage(width int) (lines []line) {
	const columnWidth = 39
	count := max(1, min(width/columnWidth, 4))
	each := min(width, columnWidth)
	blocks := [][]line{
		keyList("Move", each, "↑↓ j k=select", "g G=first, last", "pgup pgdn=half a screen", "enter=jump to the agent",
			"/=filter", "esc=back, or clear the filter", "tab=integrations", "q=quit"),
		keyList("Answer", each, "y=approve this once", "n=deny, with a message", "1-9=choose", "a=type an answer",
			"]=next request", "s=send a prompt", "x x=interrupt"),
		keyList("Look", each, "←→ h l=turn the page", "w=why this state", "J K=scroll the details", "z=zoom the details",
			"d=details on or off", "D=open the diff", "r=refresh"),
		keyList("Inbox", each, "space=mark seen, and go on", "R=name", "m=mute or unmute", "M=mute all for an hour"),
		markList(),
	}
	columns := make([][]line, count)
	for _, block := range blocks {
		shortest := 0
		for i := range columns {
			if len(columns[i]) < len(columns[shortest]) {
				shortest = i
			}
		}
		columns[shortest] = stack(columns[shortest], block)
	}
	for i, column := range columns {
		for y, l := range column {
			if y == len(lines) {
				lines = append(lines, nil)
			}
			lines[y] = slices.Concat(lines[y], line{{Text: pad("", i*columnWidth-lines[y].width())}}, l)
		}
	}
	return lines
}

func keyList(title string, width int, entries ...string) []line {
	lines := []line{{{Text: " " + title, Style: bold}}}
	for _, entry := range entries {
		keys, does, _ := strings.Cut(entry, "=")
		lines = append(lines, hanging(table.Cell{Text: " " + pad(keys, 10), Style: accent}, table.Cell{Text: does}, width)...)
	}
	return lines
}

func markList() []line {
	lines := []line{{{Text: " Marks", Style: bold}}}
	add := func(mark table.Cell, meaning string) {
		lines = append(lines, line{{Text: " "}, mark, {Text: " " + meaning}})
	}
	in := func(status agent.Status) table.Cell { return mark(agent.Agent{Status: status}) }
	add(in(agent.Status{State: agent.NeedsInput}), "needs you")
	add(in(agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}), "in a dialog you opened")
	add(in(agent.Status{LastTurn: agent.Failed}), "failed or died")
	add(table.Cell{Text: limitedMark, Style: table.Red}, "stopped by a rate limit")
	add(mark(agent.Agent{Unseen: true}), "finished, and unseen")
	add(in(agent.Status{State: agent.Working}), "working")
	add(in(agent.Status{LastTurn: agent.Completed}), "finished, and seen")
	add(in(agent.Status{State: agent.Idle}), "idle")
	add(in(agent.Status{State: agent.Done}), "done")
	add(in(agent.Status{State: agent.Suspended}), "suspended")
	add(in(agent.Status{State: agent.Unknown}), "unknown or stale")
	add(table.Cell{Text: "!", Style: table.Red}, "collides with another")
	add(faint("~"), "muted")
	add(table.Cell{Text: "*", Style: accent}, "an uncommitted file")
	return lines
}
