package watch

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// column is a column of a list. One with no text in any row is left out.
type column[T any] struct {
	title string
	cell  func(*T) table.Cell
	// value, if set, makes it a figure: it is aligned to the right, and sorted from the greatest.
	value func(*T) float64
	// note follows the title, and least keeps the column from moving as its texts change.
	note  string
	least int
	// rest gives the last column only the room that the others leave.
	rest bool
}

func textColumn[T any](title string, style table.Style, text func(*T) string) column[T] {
	return column[T]{title: title, cell: func(row *T) table.Cell { return table.Cell{Text: text(row), Style: style} }}
}

func figureColumn[T any](title string, text func(*T) string, value func(*T) float64) column[T] {
	c := textColumn(title, table.Plain, text)
	c.value = value
	return c
}

// compare puts the rows with no text last.
func (c column[T]) compare(a, b *T, reversed bool) int {
	x, y := strings.ToLower(c.cell(a).Text), strings.ToLower(c.cell(b).Text)
	if x == "" || y == "" {
		return cmp.Compare(y, x)
	}
	order := cmp.Compare(x, y)
	if c.value != nil {
		order = cmp.Compare(c.value(b), c.value(a))
	}
	if reversed {
		return -order
	}
	return order
}

// rowHas reports whether a row's cells, or some more text, have every word. A figure counts only if it is typed
// whole, since most short numbers occur in one by chance.
func rowHas[T any](words []string, columns []column[T], row *T, more ...string) bool {
	var figures []string
	for _, c := range columns {
		text := strings.ToLower(c.cell(row).Text)
		if c.value != nil {
			figures = append(figures, strings.Fields(text)...)
		} else {
			more = append(more, text)
		}
	}
	text := strings.ToLower(strings.Join(more, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) && !slices.Contains(figures, word) })
}

func cutTo(title string, width int) table.ColumnLimit {
	return table.ColumnLimit{Title: title, MinWidth: width}
}

func without(titles ...string) (limits []table.ColumnLimit) {
	for _, title := range titles {
		limits = append(limits, cutTo(title, 0))
	}
	return limits
}

// grid is the columns that fit.
type grid[T any] struct {
	columns []column[T]
	widths  []int
	gap     string
}

const (
	// leastRest is the narrowest that a column which takes the rest is worth showing.
	leastRest = 20
	widestGap = 5
)

// newGrid fits columns to some rows, in a room. limits are the order in which columns are cut or left out.
func newGrid[T any](columns []column[T], rows []T, limits []table.ColumnLimit, room int, hasTitles bool) grid[T] {
	header, wanted, rest := make([]table.Cell, len(columns)), make([]int, len(columns)), 0
	for i, c := range columns {
		header[i].Text = c.title
		for r := range rows {
			wanted[i] = max(wanted[i], textWidth(c.cell(&rows[r]).Text))
		}
		if wanted[i] > 0 && hasTitles {
			wanted[i] = max(wanted[i], len(c.title)+len(c.note))
		}
		if wanted[i] > 0 {
			wanted[i] = max(wanted[i], c.least)
		}
		if c.rest {
			rest, wanted[i] = wanted[i], 0
		}
	}
	gap := 1
	if hasTitles {
		gap = 2
	}
	var g grid[T]
	spare := room + gap
	for i, width := range table.Fit(header, wanted, limits, max(room, 1), gap) {
		if columns[i].rest && spare-gap >= leastRest {
			width = min(rest, spare-gap)
		}
		if width > 0 {
			g.columns, g.widths, spare = append(g.columns, columns[i]), append(g.widths, width), spare-width-gap
		}
	}
	if hasTitles && spare > 0 {
		gap = min(gap+spare/max(len(g.columns)-1, 1), widestGap)
	}
	g.gap = pad("", gap)
	return g
}

// titles returns the line of titles, which is line y of the frame. A click on one sorts by it.
func (g grid[T]) titles(m *model, controls *listControls, indent, y int) line {
	l := line{{Text: pad("", indent)}}
	controls.titles = nil
	for i, c := range g.columns {
		controls.titles = append(controls.titles, c.title)
		cell := faint(g.fit(i, c.title+c.note))
		if c.title == controls.sortBy { // the arrow takes the first cell of the gap
			arrow := map[bool]string{true: "↓", false: "↑"}[(c.value != nil) != controls.reversed]
			cell = table.Cell{Text: pad(strings.TrimRight(cell.Text, " ")+arrow, textWidth(cell.Text)), Style: accent}
		}
		m.targets = append(m.targets, target{y, l.width(), l.width() + g.widths[i], func() tea.Cmd {
			controls.sortOn(c.title)
			return nil
		}})
		l = append(l, cell)
	}
	return trimGap(l)
}

// row returns a row's cells after a prefix.
func (g grid[T]) row(prefix line, row *T, emphasised bool) line {
	l := slices.Grow(prefix, len(g.columns))
	for i, c := range g.columns {
		cell := c.cell(row)
		if i == 0 && emphasised {
			cell.Style = bold
		}
		l = append(l, table.Cell{Text: g.fit(i, cell.Text), Style: cell.Style})
	}
	return trimGap(l)
}

// trimGap keeps the space after the last column from counting as cut text.
func trimGap(l line) line {
	l[len(l)-1].Text = strings.TrimRight(l[len(l)-1].Text, " ")
	return l
}

// fit returns a text at a column's width, with the gap after it.
func (g grid[T]) fit(i int, text string) string {
	c, width := g.columns[i], g.widths[i]
	if textWidth(text) > width {
		title := c.title
		if title == "BRANCH" { // like a name, it keeps its end
			title = table.NameColumn.Title
		}
		text = table.Cut(title, agent.Printable(text), width)
	}
	if c.value != nil {
		text = pad("", width-textWidth(text)) + text
	}
	return pad(text, width) + g.gap
}
