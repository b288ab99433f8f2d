package watch

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
)

// sheet is a list with one line for each row, and under it the details of the selected one.
type sheet[T any] struct {
	listControls
	identify func(*T) identity
	// rows are those of the latest frame, so a key acts on what was shown.
	rows    []T
	at, top int
	// selected is the key of the row that the user has moved to. Until then the first row is selected.
	selected   string
	detailsTop int
}

// layout says how a sheet shows its rows.
type layout[T any] struct {
	columns []column[T]
	limits  []table.ColumnLimit
	details func(*T) (title string, lines []line)
}

func (s *sheet[T]) selection() *T {
	if len(s.rows) == 0 {
		return nil
	}
	return &s.rows[s.at]
}

// chosen returns the marked rows or, with no marks, the selected one.
func (s *sheet[T]) chosen() []T {
	if len(s.marks) == 0 && len(s.rows) > 0 {
		return []T{s.rows[s.at]}
	}
	marked, _ := markedRows(s.marks, s.rows, s.identify)
	return marked
}

func (s *sheet[T]) move(_ *model, by int) {
	if len(s.rows) > 0 {
		s.at = max(0, min(s.at+by, len(s.rows)-1))
		s.selected, s.detailsTop = s.identify(&s.rows[s.at]).key, 0
	}
}

func (s *sheet[T]) sheetBindings(m *model) []binding {
	scroll := withKey(func(key string) { s.detailsTop += m.scrollStep(key) })
	return slices.Concat(
		markBindings(&s.listControls, s.rows, s.at, s.identify, func() { s.move(m, 1) }), s.listBindings(m, len(s.rows) > 0),
		[]binding{{keys: keys("J K shift+down shift+up"), label: "J K", section: lookSection, help: "scroll the details", run: scroll}},
	)
}

// arrange filters and sorts the rows, and keeps the selection on its row.
func (s *sheet[T]) arrange(all []T, columns []column[T]) {
	words := s.words()
	s.rows = slices.DeleteFunc(slices.Clone(all), func(row T) bool { return len(words) > 0 && !rowHas(words, columns, &row) })
	if order := orderOf(&s.listControls, columns); order != nil {
		slices.SortStableFunc(s.rows, func(a, b T) int { return order(&a, &b) })
	}
	if i := slices.IndexFunc(s.rows, func(row T) bool { return s.identify(&row).key == s.selected }); i >= 0 {
		s.at = i
	}
	s.at, s.position = max(0, min(s.at, len(s.rows)-1)), ""
	_, s.marked = markedRows(s.marks, s.rows, s.identify)
}

// drawRows fills height lines from line y. empty is what it says if there are no rows at all.
func (s *sheet[T]) drawRows(m *model, all []T, how layout[T], empty string, y, height int) []line {
	s.arrange(all, how.columns)
	switch {
	case len(all) == 0:
		return append([]line{nil}, paragraph(empty, table.Faint, m.width)...)
	case len(s.rows) == 0:
		return append([]line{nil}, paragraph("Nothing matches. Esc clears the filter.", table.Faint, m.width)...)
	case height < 2*minPaneHeight:
		return s.list(m, how, y, height)
	}
	lines := s.list(m, how, y, height*3/5)
	lines = fill(lines, min(len(lines)+1, height*3/5))
	title, details := how.details(s.selection())
	return slices.Concat(lines, []line{titleRule(title, m.width)}, window(details, &s.detailsTop, height-len(lines)-1, "  J K scroll"))
}

func (s *sheet[T]) list(m *model, how layout[T], y, height int) (lines []line) {
	indent, hasTitles := 1, m.width >= compactWidth && height >= 4
	if len(s.marks) > 0 {
		indent += markWidth
	}
	g := newGrid(how.columns, s.rows, how.limits, m.width-indent-1, hasTitles)
	titles := g.titles(m, &s.listControls, indent, titlesLine(y, hasTitles))
	if hasTitles {
		lines = append(lines, titles)
	}
	room := max(height-len(lines), 1)
	s.top = scroll(s.top, s.at, len(s.rows), room)
	s.notePosition(s.at, room, len(s.rows))
	for i := s.top; i < min(s.top+room, len(s.rows)); i++ {
		prefix := line{gutter(i == s.at)}
		if len(s.marks) > 0 {
			prefix = append(prefix, s.marks.cell(s.identify(&s.rows[i])))
		}
		m.targets = append(m.targets, target{y + len(lines), 0, m.width, func() tea.Cmd {
			s.move(m, i-s.at)
			return nil
		}})
		lines = append(lines, g.row(prefix, &s.rows[i], i == s.at))
	}
	return lines
}

// titlesLine is where the titles can be clicked: nowhere, if they are not shown.
func titlesLine(y int, hasTitles bool) int {
	if hasTitles {
		return y
	}
	return -1
}

func titleRule(title string, width int) line {
	title = " " + truncateLeft(title, width-4) + " "
	return line{faint("─"), {Text: title, Style: bold}, faint(strings.Repeat("─", max(width-textWidth(title)-1, 0)))}
}

// scrollStep is how far J or K scrolls some details.
func (m *model) scrollStep(key string) int {
	step := max(1, m.height/6)
	if key == "K" || key == "shift+up" {
		return -step
	}
	return step
}
