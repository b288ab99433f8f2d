package watch

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
)

// statusHeight is the fewest lines that leave one for the status.
const statusHeight = 12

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
		if m.height >= statusHeight && m.input == nil && m.notice.Text == "" { // a notice takes its place, so that nothing moves
			below = slices.Insert(below, 0, nil)
		}
		below = append(below[:min(len(below), m.height/2-1)], nil)
	}
	height := m.height - len(above) - len(below)
	body := m.theme.paintAll(m.front().draw(m, len(above), height), m.width, height)
	if m.request.visible && !wasVisible {
		m.request.restartGuard(m.now)
	}
	if len(below) > 0 { // last, since the keys depend on what the body shows
		bindings := m.bindings(m.front())
		below[len(below)-1] = m.keyHints(bindings)
		if len(below) > 1 && below[0] == nil {
			below[0] = m.status(bindings)
		}
	}
	return slices.Concat(m.theme.paintAll(above, m.width, len(above)), body, m.theme.paintAll(below, m.width, len(below)))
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

// header has the tabs, and the counts in words or else as marks.
func (m *model) header() line {
	var tabs, words, marks line
	for i, t := range m.tabs {
		cell := faint(" " + t.title + " ")
		if i == m.tab {
			cell = table.Cell{Text: "[" + t.title + "]", Style: bold}
		}
		tabs = append(tabs, cell)
	}
	active := tabs[m.tab : m.tab+1]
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
	for _, try := range [][2]line{{tabs, words}, {tabs, marks}, {active, words}, {active, marks}} {
		space := m.width - 1 - try[0].width() - try[1].width()
		if space < 0 {
			continue
		}
		for i := 0; len(try[0]) == len(tabs) && len(m.opened) == 0 && i < len(tabs); i++ {
			m.targets = append(m.targets, target{0, tabs[:i].width(), tabs[:i+1].width(), func() tea.Cmd {
				m.showTab(i)
				return nil
			}})
		}
		return slices.Concat(try[0], line{{Text: pad("", space)}}, try[1])
	}
	return marks
}

func (m *model) showsAgents() bool {
	_, shows := m.front().(agentsTab)
	return shows
}
