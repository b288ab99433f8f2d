package watch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
)

// draw returns every line of the terminal, and notes what they show: the visible rows, the request and
// the mouse's targets. A very short terminal has no header and no footer.
func (m *model) draw() []string {
	m.targets, m.list.visible = nil, nil
	m.pane.drawn, m.pane.wantsScreen = false, false
	wasVisible := m.request.visible
	m.request.visible = false
	var above, below []line
	if m.height >= 4 {
		above, below = []line{m.header()}, m.messages()
		below = append(below[:min(len(below), m.height/2-1)], nil)
	}
	body := m.body(len(above), m.height-len(above)-len(below))
	if m.request.visible && !wasVisible {
		m.request.restartGuard(m.now)
	}
	if len(below) > 0 {
		below[len(below)-1] = m.keyHints() // last, since the keys depend on what the body shows
	}
	return slices.Concat(m.theme.paintAll(above, m.width, len(above)), body, m.theme.paintAll(below, m.width, len(below)))
}

// minPaneHeight is the fewest lines in which the pane is of use, with its title.
const minPaneHeight = 5

// body fills height lines, from line y. The list's height does not depend on the selection.
func (m *model) body(y, height int) []string {
	var lines []line
	switch {
	case m.showHelp:
		lines = window(helpPage(m.width), &m.helpTop, height, "")
	case m.onTools:
		lines = m.tools.render(m.width, height)
	case m.conversation != nil:
		lines = m.drawConversation(height)
	case m.search != nil:
		lines = m.search.draw(m.width, height)
	case len(m.list.rows) == 0:
		lines = m.emptyList()
	case m.pane.zoomed:
		return m.drawPane(y, height)
	case m.pane.hidden || height < 2*minPaneHeight:
		lines = m.drawList(y, height)
	default:
		lines = m.drawList(y, height*3/5)
		listHeight := min(len(lines)+1, height*3/5)
		return append(m.theme.paintAll(lines, m.width, listHeight), m.drawPane(y+listHeight, height-listHeight)...)
	}
	return m.theme.paintAll(lines, m.width, height)
}

// window returns the lines that fit from *top, which it keeps in range. A line at either end counts
// those that are cut off there.
func window(lines []line, top *int, height int, hint string) []line {
	first, end := windowRange(len(lines), top, height)
	shown := lines[first:end]
	if first > 0 && height >= 3 {
		shown = slices.Concat([]line{{{Text: " ↑ " + table.Count(first, "more line"), Style: accent}}}, shown)
	}
	if end < len(lines) && height >= 3 {
		shown = slices.Concat(shown, []line{{{Text: " ↓ " + table.Count(len(lines)-end, "more line"), Style: accent}, faint(hint)}})
	}
	return shown
}

func windowRange(count int, top *int, height int) (first, end int) {
	*top = clampTop(*top, count, height)
	first, end = *top, min(*top+max(height, 0), count)
	if first > 0 && height >= 3 {
		first++
	}
	if end < count && height >= 3 {
		end--
	}
	return first, end
}

func (m *model) emptyList() []line {
	title, advice := "No agents are running.", "Start one, and it shows here. If it does not, `reconciler doctor` says why."
	switch {
	case !m.loaded:
		return nil
	case len(m.list.agents) > 0:
		title, advice = "No agent matches.", "Esc clears the filter."
	case m.latest.anyListed:
		title, advice = "No agent matches.", "The command line's filters leave out all that are running."
	case len(m.latest.Errors) > 0:
		title, advice = "No agents are in sight.", "A source has failed, so some may be missing. `reconciler doctor` says more."
	}
	return slices.Concat([]line{nil}, paragraph(title, bold, m.width), paragraph(advice, table.Faint, m.width))
}

// header has the tabs, and the counts in words or else as marks.
func (m *model) header() line {
	tabs := line{{Text: "[Agents]", Style: bold}, faint(" Integrations ")}
	active := tabs[:1:1]
	if m.onTools {
		tabs = line{faint(" Agents "), {Text: "[Integrations]", Style: bold}}
		active = tabs[1:]
	}
	var words, marks line
	sum := 0
	for i, count := range m.list.counts {
		style := table.ToneStyle(count.Tone)
		words = append(words, table.Cell{Text: "  " + count.Text, Style: style})
		sum += count.N
		if i+1 == len(m.list.counts) || m.list.counts[i+1].Sign != count.Sign { // failed and died share a sign
			marks = append(marks, table.Cell{Text: " " + count.Sign + strconv.Itoa(sum), Style: style})
			sum = 0
		}
	}
	for _, try := range [][2]line{{tabs, words}, {active, words}, {tabs, marks}, {active, marks}} {
		if space := m.width - 1 - try[0].width() - try[1].width(); space >= 0 {
			if len(try[0]) == len(tabs) {
				split := textWidth(tabs[0].Text)
				m.targets = append(m.targets,
					target{0, 0, split, func() tea.Cmd { return m.showTools(false) }},
					target{0, split, tabs.width(), func() tea.Cmd { return m.showTools(true) }})
			}
			return slices.Concat(try[0], line{{Text: pad("", space)}}, try[1])
		}
	}
	return marks
}

// messages are the footer's lines above the keys, the most important first.
func (m *model) messages() (lines []line) {
	if m.notice.Text != "" {
		lines = paragraph(m.notice.Text, m.notice.Style, m.width)
	}
	if m.input != nil {
		lines = append(lines, m.input.render(m.width, max(1, min(5, m.height/2-1-len(lines))))...)
	}
	for _, failure := range m.latest.Errors[:min(len(m.latest.Errors), 2)] {
		lines = append(lines, line{{Text: " ! " + failure.Source + " failed: " + failure.Error, Style: table.Red}})
	}
	if hosts := m.latest.unreachable; len(hosts) > 0 {
		lines = append(lines, line{{Text: " ! unreachable: " + strings.Join(hosts, ", "), Style: table.Red}})
	}
	if lost := len(m.latest.Lost); lost > 0 {
		lines = append(lines, line{{Text: " " + view.LostText(lost) + ": O resumes", Style: table.Alert}})
	}
	if until := m.latest.MutedUntil; until.After(m.now) {
		lines = append(lines, line{faint(" Alerts are muted for " + table.Span(until.Sub(m.now)))})
	}
	if failures := m.latest.UsageErrors; len(failures) > 0 {
		lines = append(lines, line{faint(" ! usage is incomplete: " + failures[0].Error)})
	}
	if !m.showsList() {
		return lines
	}
	return slices.Concat(lines, m.quotaLines())
}

// showsList reports whether nothing covers the agents.
func (m *model) showsList() bool {
	return !m.onTools && !m.showHelp && m.conversation == nil && m.search == nil
}

// keyHints is the last line: the filter, the keys that fit, and the position in a list that is cut.
func (m *model) keyHints() line {
	var keys line
	position := ""
	if onList := m.showsList() && m.input == nil; onList && m.list.query != "" {
		keys = line{{Text: " /" + m.list.query + " ", Style: accent}}
	} else if onList && len(m.list.visible) < len(m.list.rows) {
		position = fmt.Sprintf("%d/%d", m.list.at+1, len(m.list.rows))
	}
	end := line{faint(position)}
	if m.input == nil && !m.showHelp && m.tools.plan == nil {
		end = line{{Text: "?", Style: accent}, faint(" keys"), faint(strings.TrimRight(" "+position, " "))}
		if m.width < compactWidth {
			end = slices.Delete(end, 1, 2)
		}
	}
	for _, hint := range m.hints() {
		key, does, _ := strings.Cut(hint, " ")
		if keys.width()+textWidth(hint)+end.width()+3 > m.width {
			break
		}
		keys = append(keys, table.Cell{Text: " " + key, Style: accent}, faint(" "+does+" "))
	}
	return slices.Concat(keys, line{{Text: pad("", m.width-1-keys.width()-end.width())}}, end)
}
