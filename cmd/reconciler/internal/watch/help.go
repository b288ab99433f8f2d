package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// hints are the footer's keys, in order of importance: a narrow screen drops the last ones.
func (m *model) hints() []string {
	a, selected := m.list.selection()
	switch {
	case m.input != nil:
		return [...][]string{
			filterInput:    {"enter keep", "esc clear"},
			nameInput:      {"enter save", "esc cancel"},
			promptInput:    {"enter send", "esc later", "ctrl+j new line"},
			resumeInput:    {"enter resume it, or all lost", "esc cancel"},
			newNameInput:   {"enter go on", "esc cancel"},
			newPromptInput: {"enter start", "esc cancel", "ctrl+j new line"},
			denyInput:      {"enter deny", "esc cancel"},
			replyInput:     {"enter answer", "esc cancel"},
			searchInput:    {"enter search", "esc cancel", "file:PATH changed it"},
		}[m.input.purpose]
	case m.showHelp:
		return []string{"esc back"}
	case m.tools.plan != nil:
		return []string{"y apply", "n cancel", "↑↓ scroll"}
	case m.onTools && len(m.tools.all) > 0 && m.tools.all[m.tools.at].Drifted:
		return []string{"m repair", "enter toggle", "tab agents", "q quit"}
	case m.onTools:
		return []string{"enter toggle", "tab agents", "q quit"}
	case m.conversation != nil:
		return []string{"esc back", "↑↓ scroll", "G end"}
	case m.search != nil:
		return []string{"enter read", "f search again", "esc back"}
	case !selected:
		return []string{"f search", "tab integrations", "q quit"}
	}
	return m.agentHints(a)
}

// agentHints offers only what the agent can take now.
func (m *model) agentHints(a agent.Agent) []string {
	peek, _ := m.peek(a)
	hints := m.answerHints(peek)
	if m.pane.zoomed {
		hints = append(hints, "esc back")
	}
	row := view.RowOf(&a)
	for _, action := range view.Actions() {
		hint := string(action.Verb)
		if action.Verb == app.Send && m.drafts[draftKey{a.Key(), promptInput}] != "" {
			hint = "draft"
		}
		if row.Offers(action.Verb, peek.Can) && action.Verb != app.Stop { // the footer is for keys in daily use
			hints = append(hints, action.Key+" "+hint)
		}
	}
	for _, b := range bindings() {
		if b.hint != "" && (b.hinted == nil || b.hinted(m)) {
			hints = append(hints, b.hint)
		}
	}
	return hints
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
	keys := map[string][]line{}
	add := func(section, label, does string) {
		keys[section] = append(keys[section], hanging(table.Cell{Text: " " + pad(label, 10), Style: accent}, table.Cell{Text: does}, each)...)
	}
	for _, action := range view.Actions() {
		add(actSection, action.Key, action.Help)
	}
	for _, b := range bindings() {
		add(b.section, cmp.Or(b.label, strings.Join(b.keys, " ")), b.help)
	}
	var blocks [][]line
	for _, section := range []string{moveSection, answerSection, actSection, lookSection} {
		blocks = append(blocks, append([]line{{{Text: " " + section, Style: bold}}}, keys[section]...))
	}
	blocks = append(blocks, markList())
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

func markList() []line {
	lines := []line{{{Text: " Marks", Style: bold}}}
	add := func(mark table.Cell, meaning string) {
		lines = append(lines, line{{Text: " "}, mark, {Text: " " + meaning}})
	}
	for _, meaning := range view.Legend() {
		add(sign(meaning.Badge), meaning.Explanation)
	}
	add(table.Cell{Text: "!", Style: table.Red}, "collides with another")
	add(faint("~"), "muted")
	add(table.Cell{Text: "*", Style: accent}, "an uncommitted file")
	return lines
}
