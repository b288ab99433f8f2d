package watch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// line is a row of the screen before it is painted, so its text may come from outside.
type line []table.Cell

const (
	bold   table.Style = "1"
	accent table.Style = "36"
	// verbatim marks text, such as a line of an agent's screen, which has no escape sequence but its own colours.
	verbatim table.Style = "verbatim"
	// divider marks the bar between two blocks, where the background of a selection ends.
	divider table.Style = "divider"
)

// theme paints with the terminal's own palette, until it learns that the background is light: the
// yellow, green and cyan of many palettes are unreadable on white.
type theme struct {
	table.Screen
	darker    map[table.Style]table.Style
	highlight table.Style // the background of the selection, once the terminal's is known
}

func (t *theme) setBackground(dark bool) {
	t.darker, t.highlight = nil, "48;5;237"
	if !dark {
		t.highlight = "48;5;254"
		t.darker = map[table.Style]table.Style{
			table.Alert: "1;38;5;130", table.Green: "38;5;28", accent: "38;5;25", table.Faint: "38;5;242",
		}
	}
}

// styled styles text that is already printable.
func (t theme) styled(style, background table.Style, text string) string {
	style = cmp.Or(t.darker[style], style)
	if background != "" && style != "" {
		background += ";"
	}
	return t.Paint(background+style, text)
}

// cursor is the first cell of a selected line, and all that marks it when there is no colour.
const cursor = "▌"

// paint makes a line printable and exactly width cells wide.
func (t theme) paint(l line, width int) string {
	var background table.Style
	if len(l) > 0 && l[0].Text == cursor {
		background = t.highlight
	}
	var out strings.Builder
	for _, cell := range l {
		text, used := cutCell(cell, width)
		switch cell.Style {
		case verbatim:
			cell.Style = table.Plain
		case divider:
			cell.Style, background = table.Faint, ""
		}
		width -= used
		out.WriteString(t.styled(cell.Style, background, text))
		if width <= 0 {
			return out.String()
		}
	}
	return out.String() + t.Paint(background, strings.Repeat(" ", max(width, 0)))
}

// paintAll fills a box.
func (t theme) paintAll(lines []line, width, height int) []string {
	painted := make([]string, max(height, 0))
	for i := range painted {
		var l line
		if i < len(lines) {
			l = lines[i]
		}
		painted[i] = t.paint(l, width)
	}
	return painted
}

func (l line) width() (width int) {
	for _, cell := range l {
		width += textWidth(cell.Text)
	}
	return width
}

// isPlain reports whether each byte of a text is one cell. Most texts are, and finding the graphemes of
// the others is most of the cost of a frame.
func isPlain(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func textWidth(text string) int {
	if isPlain(text) {
		return len(text)
	}
	return ansi.StringWidth(agent.Printable(text))
}

// cut makes text printable and at most width cells wide.
func cut(text string, width int) (_ string, used int) {
	if len(text) <= width && isPlain(text) {
		return text, len(text)
	}
	text = ansi.Truncate(agent.Printable(text), width, "…")
	return text, ansi.StringWidth(text)
}

// pad cuts or fills text to a width.
func pad(text string, width int) string {
	text, used := cut(text, max(width, 0))
	return text + strings.Repeat(" ", max(width-used, 0))
}

// truncateLeft cuts text at its start, since the end of a path tells worktrees apart.
func truncateLeft(text string, width int) string {
	text = agent.Printable(text)
	for cut := textWidth(text) - width + 1; cut > 1 && width > 0; cut++ { // one more if it falls within a wide character
		if short := ansi.TruncateLeft(text, cut, "…"); textWidth(short) <= width {
			return short
		}
	}
	return text
}

// paragraph wraps text, with a margin of one cell.
func paragraph(text string, style table.Style, width int) (lines []line) {
	for _, part := range wrap(text, width-2) {
		lines = append(lines, line{{Text: " " + part, Style: style}})
	}
	return lines
}

// wrap breaks text at its newlines, and between words.
func wrap(text string, width int) (parts []string) {
	for source := range strings.SplitSeq(text, "\n") {
		// Wrap can leave a line too long, as before a hyphen.
		wrapped := ansi.Hardwrap(ansi.Wrap(expandTabs(source), max(width, 2), ""), max(width, 2), true)
		parts = append(parts, strings.Split(wrapped, "\n")...)
	}
	return parts
}

// expandTabs makes one line of text printable.
func expandTabs(text string) string { return agent.Printable(strings.ReplaceAll(text, "\t", "    ")) }

// hanging wraps text beside a prefix, and indents its other lines by as much.
func hanging(prefix, text table.Cell, width int) (lines []line) {
	indent := textWidth(prefix.Text)
	for _, part := range wrap(text.Text, width-indent-1) {
		lines = append(lines, line{prefix, {Text: part, Style: text.Style}})
		prefix.Text = pad("", indent)
	}
	return lines
}

func faint(text string) table.Cell { return table.Cell{Text: text, Style: table.Faint} }

// joinWords joins the texts that are not empty.
func joinWords(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

// stack joins the blocks that are not empty, with a blank line between them.
func stack(blocks ...[]line) (lines []line) {
	for _, block := range blocks {
		if len(lines) > 0 && len(block) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, block...)
	}
	return lines
}

// gutter begins a line that can be selected.
func gutter(selected bool) table.Cell {
	if selected {
		return table.Cell{Text: cursor, Style: accent}
	}
	return table.Cell{Text: " "}
}

// scroll moves the top of a window as little as it takes to show a row, with its neighbours.
func scroll(top, row, rows, height int) int {
	margin := min(1, (height-1)/2)
	return clampTop(min(max(top, row+margin-height+1), row-margin), rows, height)
}

func clampTop(top, rows, height int) int { return max(0, min(top, rows-max(height, 1))) }

// fill returns exactly height lines.
func fill(lines []line, height int) []line {
	filled := make([]line, max(height, 0))
	copy(filled, lines)
	return filled
}

// fit cuts or fills a line to a width.
func (l line) fit(width int) (fitted line) {
	for _, cell := range l {
		if width <= 0 {
			return fitted
		}
		var used int
		cell.Text, used = cutCell(cell, width)
		fitted, width = append(fitted, cell), width-used
	}
	return append(fitted, table.Cell{Text: pad("", width)})
}

func cutCell(cell table.Cell, width int) (text string, used int) {
	if cell.Style != verbatim {
		return cut(cell.Text, width)
	}
	text = ansi.Truncate(cell.Text, width, "…")
	return text, ansi.StringWidth(text)
}

// beside puts two blocks side by side in height lines, the left one in width cells. Each begins with a rule.
func beside(left, right []line, width, height int) []line {
	lines, right := fill(left, height), fill(right, height)
	for i := range lines {
		joint := table.Cell{Text: "│", Style: divider}
		if i == 0 {
			joint.Text = "┬"
		}
		lines[i] = slices.Concat(lines[i].fit(width), line{joint}, right[i])
	}
	return lines
}

// printed takes what a command would print, which is printable but for its colours. It wraps the lines that are too long.
func printed(text string, width int) (lines []line) {
	room := max(width-2, 2)
	for part := range strings.SplitSeq(ansi.Hardwrap(ansi.Wrap(strings.TrimRight(text, "\n"), room, ""), room, true), "\n") {
		lines = append(lines, line{{Text: " "}, {Text: part, Style: verbatim}})
	}
	return lines
}
