// Package table lays out agents and other rows for a terminal. All outside text passes through
// [agent.Printable] here.
package table

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile/agent"
)

// Screen is where the text will be shown.
type Screen struct {
	Width  int // 0 for no limit
	Colour bool
	Path   func(string) string // shortens a path for display
}

// Style is a colour or a weight. These use the terminal's own palette, so they suit any theme.
type Style string

// The styles, as SGR parameters.
const (
	Plain Style = ""
	Faint Style = "2"
	Red   Style = "31"
	Green Style = "32"
	Cyan  Style = "36"
	Alert Style = "1;33"
)

// Paint styles text that is already printable.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Cell is one field of a row.
type Cell struct {
	Text  string
	Style Style
}

// Row returns cells in one style.
func Row(style Style, texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i] = Cell{text, style}
	}
	return cells
}

// Header returns a row of column titles.
func Header(titles ...string) []Cell { return Row(Faint, titles...) }

// ColumnLimit is a way to make a grid narrower: cut the column with this title down to MinWidth cells,
// or leave it out if MinWidth is 0.
type ColumnLimit struct {
	Title    string
	MinWidth int
}

const gap = 2

// Grid aligns rows, the first of which is the header, and applies the limits in order until they
// fit. A column with nothing under its title is left out.
func (s Screen) Grid(rows [][]Cell, limits []ColumnLimit) string {
	widths := Fit(rows[0], measure(rows), limits, s.Width, gap)
	var out strings.Builder
	for _, row := range rows {
		line := s.line(rows[0], row, widths)
		if s.Width > 0 && limits != nil {
			line = ansi.Truncate(line, s.Width, "…")
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

func (s Screen) line(header, row []Cell, widths []int) string {
	var line strings.Builder
	for column, cell := range row {
		if widths[column] == 0 {
			continue
		}
		text := Cut(header[column].Text, agent.Printable(cell.Text), widths[column])
		line.WriteString(s.Paint(cell.Style, text))
		line.WriteString(strings.Repeat(" ", max(widths[column]-ansi.StringWidth(text), 0)+gap))
	}
	return strings.TrimRight(line.String(), " ")
}

// Fit returns the widths of columns in a room, which is unlimited if 0. It applies the limits in order
// until they fit. Then the columns that were cut get what room is left, the last to be cut first.
func Fit(header []Cell, wanted []int, limits []ColumnLimit, room, gap int) []int {
	widths := slices.Clone(wanted)
	excess := func() int {
		sum := -gap
		for _, width := range widths {
			sum += width + min(width, 1)*gap
		}
		return sum - room
	}
	var cut []int
	for _, limit := range limits {
		column := slices.IndexFunc(header, func(title Cell) bool { return title.Text == limit.Title })
		if room > 0 && column >= 0 && excess() > 0 {
			widths[column] = min(widths[column], limit.MinWidth)
			cut = append(cut, column)
		}
	}
	for _, column := range slices.Backward(cut) {
		if widths[column] > 0 {
			widths[column] = min(wanted[column], widths[column]+max(-excess(), 0))
		}
	}
	return widths
}

// Cut shortens a text of the column with that title, and keeps the part that tells it from others: the
// end of a path, both ends of a label, and the start of anything else.
func Cut(title, text string, width int) string {
	const labelEnd = len("-1a2b")
	whole := ansi.StringWidth(text)
	switch {
	case whole <= width:
		return text
	case title == NameColumn.Title && width >= 2*labelEnd:
		text = ansi.Truncate(text, width-labelEnd, "…") + ansi.TruncateLeft(text, whole-labelEnd, "")
	case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/"):
		text = ansi.TruncateLeft(text, whole-width+1, "…")
	}
	return ansi.Truncate(text, width, "…")
}

func measure(rows [][]Cell) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows[1:] {
		for column, cell := range row {
			if cell.Text != "" {
				widths[column] = max(widths[column], ansi.StringWidth(agent.Printable(cell.Text)), len(rows[0][column].Text))
			}
		}
	}
	return widths
}
