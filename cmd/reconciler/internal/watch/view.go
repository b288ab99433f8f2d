package watch

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/statusline"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.screen(time.Now()), "\n"))
	view.AltScreen = true
	return view
}

// screen is every line of the terminal. A short one drops its rules, and then its header and footer.
func (m *model) screen(now time.Time) []string {
	var above, below []line
	if m.height >= 4 {
		above, below = []line{m.header()}, m.footer()
		below = below[:min(len(below), m.height/2)]
	}
	height := m.height - len(above) - len(below)
	side := m.sideWidth()
	if height >= 6 {
		above = append(above, m.rule(side, "┬"))
		below = slices.Insert(below, 0, m.rule(side, "┴"))
		height -= 2
	}
	return slices.Concat(
		m.theme.paintAll(above, m.width, len(above)), m.body(height, now), m.theme.paintAll(below, m.width, len(below)),
	)
}

func (m *model) rule(side int, joint string) line {
	text := strings.Repeat("─", m.width)
	if side > 0 {
		text = strings.Repeat("─", m.width-side-1) + joint + strings.Repeat("─", side)
	}
	return line{{Text: text, Style: table.Faint}}
}

func (m *model) showsDetail() bool {
	return len(m.list.flat) > 0 && !m.hideDetail && !m.showHelp && !m.onTools
}

// sideWidth is the width of the detail pane if it stands beside the list, and otherwise 0.
func (m *model) sideWidth() int {
	if m.width < 96 || !m.showsDetail() {
		return 0
	}
	return max(m.width*3/8, m.width-maxRowWidth-2)
}

func (m *model) body(height int, now time.Time) []string {
	var lines []line
	switch {
	case m.showHelp:
		lines = m.help()
		m.helpTop = clampTop(m.helpTop, len(lines), height)
		lines = lines[m.helpTop:]
	case m.onTools:
		lines = m.tools.render(m.width, height)
	case len(m.list.flat) == 0:
		lines = m.emptyList()
	case m.sideWidth() > 0:
		side := m.sideWidth()
		left := m.theme.paintAll(m.list.render(m.width-side-2, height, m.Screen.Path, now), m.width-side-1, height)
		for i, right := range m.theme.paintAll(m.detail(side, height, now), side, height) {
			left[i] += m.theme.styled(table.Faint, "", "│") + right
		}
		return left
	default:
		lines = m.stacked(height, now)
	}
	return m.theme.paintAll(lines, m.width, height)
}

// stacked puts the details under the list, in what the list leaves or else a third of the height.
func (m *model) stacked(height int, now time.Time) []line {
	const minDetailHeight = 4
	below := max(height/3, height-m.list.lines()-2)
	if !m.showsDetail() || below < minDetailHeight {
		return m.list.render(m.width-1, height, m.Screen.Path, now)
	}
	lines := make([]line, height-below-1)
	copy(lines, m.list.render(m.width-1, len(lines), m.Screen.Path, now))
	return slices.Concat(lines, []line{m.rule(0, "")}, m.detail(m.width, below, now))
}

func (m *model) emptyList() []line {
	title, advice := "No agents are running.", "Start one, and it shows here. If it does not, `reconciler doctor` says why."
	switch {
	case !m.loaded:
		return nil
	case len(m.latest.selected) > 0:
		title, advice = "No agent matches.", "Esc clears the filter."
	case len(m.latest.Agents) > 0:
		title, advice = "No agent matches.", "The command line's filters leave out all that are running."
	case len(m.latest.Errors) > 0:
		title, advice = "No agents are in sight.", "A source has failed, so some may be missing. `reconciler doctor` says more."
	}
	return slices.Concat([]line{nil}, paragraph(title, bold, m.width), paragraph(advice, table.Faint, m.width))
}

// header has the tabs, and the counts in words or else as marks.
func (m *model) header() line {
	tabs := line{{Text: "[Agents]", Style: bold}, {Text: " Integrations ", Style: table.Faint}}
	active := tabs[:1:1]
	if m.onTools {
		tabs = line{{Text: " Agents ", Style: table.Faint}, {Text: "[Integrations]", Style: bold}}
		active = tabs[1:]
	}
	var words, marks line
	for _, part := range statusline.Counts(m.latest.selected) {
		number, _, _ := strings.Cut(part.Text, " ")
		words = append(words, table.Cell{Text: "  " + part.Text, Style: part.Style})
		marks = append(marks, table.Cell{Text: " " + mark(agent.Status{State: agent.State(part.Class)}) + number, Style: part.Style})
	}
	for _, try := range [][2]line{{tabs, words}, {tabs, marks}, {active, marks}} {
		if space := m.width - 1 - try[0].width() - try[1].width(); space >= 0 {
			return slices.Concat(try[0], line{{Text: pad("", space)}}, try[1])
		}
	}
	return slices.Concat(active, marks)
}

func (m *model) footer() (lines []line) {
	for _, failure := range m.latest.Errors[:min(len(m.latest.Errors), 2)] {
		lines = append(lines, line{{Text: " ! " + failure.Source + " failed: " + failure.Error, Style: table.Red}})
	}
	if hosts := m.latest.unreachable(); len(hosts) > 0 {
		lines = append(lines, line{{Text: " ! unreachable: " + strings.Join(hosts, ", "), Style: table.Red}})
	}
	switch {
	case m.notice.Text != "":
		return append(paragraph(m.notice.Text, m.notice.Style, m.width), lines...)
	case m.typing:
		return append(lines, line{{Text: " /", Style: accent}, {Text: truncateLeft(m.list.query, m.width-4)}, {Text: "▏", Style: accent}})
	}
	var keys line
	position := ""
	if onList := !m.onTools && !m.showHelp; onList && m.list.query != "" {
		keys = line{{Text: " /" + m.list.query + " ", Style: accent}}
	} else if onList && len(m.list.flat) >= 10 {
		position = fmt.Sprintf("%d/%d", m.list.at+1, len(m.list.flat))
	}
	for _, hint := range m.hints() {
		key, does, _ := strings.Cut(hint, " ")
		if keys.width()+textWidth(hint)+len(position)+3 > m.width {
			break
		}
		keys = append(keys, table.Cell{Text: " " + key, Style: accent}, table.Cell{Text: " " + does + " ", Style: table.Faint})
	}
	return append(lines, append(keys, table.Cell{Text: pad("", m.width-1-keys.width()-len(position)) + position, Style: table.Faint}))
}
