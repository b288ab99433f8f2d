package watch

import (
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

const textIsHidden = "Text is hidden, because [privacy] show_text is false."

// labelWidth is the width of a fact's label, with its margins.
const labelWidth = 10

// fact is a value beside its label, or nothing if there is no value.
func fact(label string, value table.Cell, width int) []line {
	if value.Text == "" {
		return nil
	}
	value.Text = agent.Printable(value.Text)
	return hanging(faint(pad(" "+label, labelWidth)), value, width)
}

// facts says what state an agent is in, where it is and what it has changed.
func (m *model) facts(a agent.Agent, width int) (lines []line) {
	add := func(label, text string, style table.Style) {
		lines = append(lines, fact(label, table.Cell{Text: text, Style: style}, width)...)
	}
	state := table.AgentState(a)
	if table.Limited(a) == "" {
		state = joinWords(" for ", state, table.Age(a.Since, m.now))
	}
	if a.Stale {
		state = "last seen " + table.AgentState(a) + "; its source cannot be read now"
	}
	add("state", state, stateStyle(a))
	lines = append(lines, m.changeFacts(a, width)...)
	lines = append(lines, usageFacts(a, width)...)
	subagents := ""
	if a.Subagents > 0 {
		subagents = table.Count(a.Subagents, "subagent")
	}
	add("agent", joinWords(", ", joinWords(" on ", joinWords(" in ", a.Tool, table.TerminalText(a.Terminal)), a.Host), subagents), table.Plain)
	add("branch", joinWords(" ", a.Worktree.Repo, a.Worktree.Branch, pullRequest(a)), table.Plain)
	add("folder", truncateLeft(m.Screen.Path(a.Folder()), width-labelWidth-1), table.Plain)
	return lines
}

// reply is what an agent at rest last said.
func (m *model) reply(a agent.Agent, width int) []line {
	peek, _ := m.peek(a)
	if peek.Reply == "" {
		return nil
	}
	return m.request.wrapped.get(strings.TrimSpace(peek.Reply), prose, width)
}
