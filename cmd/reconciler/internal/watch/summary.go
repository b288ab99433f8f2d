package watch

import (
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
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

// minScreenHeight is the fewest lines of a screen that are worth showing under the facts.
const minScreenHeight = 4

// summaryPage has the request or the last reply, and then the facts. What room is left goes to the
// screen or else the changed files, whichever is not beside it. The request ends at line requestEnd.
func (m *model) summaryPage(a agent.Agent, width, height int, hasSide bool) (lines []line, requestEnd int) {
	request, requestEnd := m.drawRequest(a, width)
	said := stack(request, m.reply(a, width))
	facts, few := m.facts(a, width)
	screen, _ := m.screenOf(a)
	lines = stack(said, facts)
	if hasSide && len(screen) == 0 {
		return lines, requestEnd
	}
	above := lines
	if len(said) == 0 && height-len(lines) <= 2*minScreenHeight { // then only its screen tells what it is doing
		above = facts[:few]
	}
	room := height - len(above) - 1
	m.pane.wantsScreen = !hasSide && width >= compactWidth && room >= minScreenHeight
	if m.pane.wantsScreen && len(screen) > 0 {
		return slices.Concat(above, screenEnd("Screen", screen, width, room)), requestEnd
	}
	return stack(lines, m.files(a, width)), requestEnd
}

// facts says what state an agent is in and what it has changed. After the first few lines, which matter
// most, it says what the agent has used and where it is.
func (m *model) facts(a agent.Agent, width int) (lines []line, few int) {
	add := func(label, text string, style table.Style) {
		lines = append(lines, fact(label, table.Cell{Text: text, Style: style}, width)...)
	}
	row := new(view.RowOf(&a))
	state := row.Text
	if a.Stale {
		state += "; its source cannot be read now"
	} else if !view.IsLimited(&a) {
		state = joinWords(" for ", state, table.Age(a.Since, m.now))
	}
	add("state", joinWords(", ", state, m.ending(row), row.Marks()), table.ToneStyle(row.Tone))
	add("doing", m.doing(row), table.Plain)
	lines = append(lines, m.changeFacts(a, width)...)
	lines = append(lines, pullFacts(row.Pull, width)...)
	few = len(lines)
	lines = slices.Concat(lines, usageFacts(row, width), m.processFacts(&a, width))
	subagents := ""
	if a.Subagents > 0 {
		subagents = table.Count(a.Subagents, "subagent")
	}
	add("agent", joinWords(", ", joinWords(" on ", joinWords(" in ", a.Tool, row.Where), a.Host), subagents), table.Plain)
	add("branch", joinWords(" ", m.Screen.Path(a.Worktree.RepoName()), a.Worktree.Branch), table.Plain)
	add("folder", truncateLeft(m.Screen.Path(a.Folder()), width-labelWidth-1), table.Plain)
	return lines, few
}

// reply is what an agent at rest last said.
func (m *model) reply(a agent.Agent, width int) []line {
	peek, _ := m.peek(a)
	if peek.Reply == "" {
		return nil
	}
	return m.request.wrapped.get(strings.TrimSpace(peek.Reply), prose, width)
}

func pullFacts(pull view.Pull, width int) []line {
	return slices.Concat(fact("pull", table.Cell{Text: pull.Text, Style: table.ToneStyle(pull.Tone)}, width), fact("", faint(pull.Note), width), fact("", faint(pull.URL), width))
}
