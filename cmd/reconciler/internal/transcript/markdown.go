package transcript

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/markdown"
	"reconciler/cmd/reconciler/internal/table"
)

var inlineStyles = map[markdown.Kind]table.Style{
	markdown.Strong: bold, markdown.Heading: bold, markdown.Emphasis: "3", markdown.Struck: "9", markdown.Code: table.Cyan, markdown.Address: "4",
}

// blocks lays out Markdown. Within a list, no blank line comes between blocks.
func blocks(nodes []markdown.Node, width int, spaced bool) (lines []Line) {
	for i, node := range nodes {
		if i > 0 && spaced {
			lines = append(lines, nil)
		}
		lines = append(lines, block(node, max(width, minWidth))...)
	}
	return lines
}

func block(node markdown.Node, width int) []Line {
	switch node.Kind {
	case markdown.CodeBlock:
		return indent(wrap(Line{{Text: node.Text, Style: table.Cyan}}, width-2), table.Cell{Text: "  "}, table.Cell{Text: "  "})
	case markdown.Quote:
		return indent(blocks(node.Children, width-2, true), faint("│ "), faint("│ "))
	case markdown.List:
		return blocks(node.Children, width, false)
	case markdown.Item:
		margin := ansi.StringWidth(node.Text) + 1
		return indent(blocks(node.Children, width-margin, false), faint(node.Text+" "), table.Cell{Text: strings.Repeat(" ", margin)})
	case markdown.Rule:
		return []Line{{faint(strings.Repeat("─", min(width, 40)))}}
	case markdown.Table:
		return grid(node.Children, width)
	}
	return wrap(inline(node, table.Plain), width)
}

func inline(node markdown.Node, style table.Style) (line Line) {
	style = table.Style(strings.Trim(string(style+";"+inlineStyles[node.Kind]), ";"))
	if node.Text != "" {
		line = Line{{Text: node.Text, Style: style}}
	}
	for _, child := range node.Children {
		line = append(line, inline(child, style)...)
	}
	return line
}

// grid aligns a table's columns. Where they do not fit, the widest are narrowed and their text is wrapped.
func grid(rows []markdown.Node, width int) (lines []Line) {
	const gap = 2
	cells := make([][]Line, len(rows))
	var widths []int
	for r, row := range rows {
		for c, cell := range row.Children {
			style := table.Plain
			if r == 0 {
				style, widths = bold, append(widths, 0)
			}
			if c < len(widths) {
				cells[r] = append(cells[r], inline(cell, style))
				widths[c] = min(max(widths[c], cells[r][c].width()), width)
			}
		}
	}
	total := gap * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	for ; total > width && slices.Max(widths) > minWidth; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	for _, row := range cells {
		var joined []Line
		left := 0
		for c, cell := range row {
			for i, part := range wrap(cell, widths[c]) {
				if i == len(joined) {
					joined = append(joined, nil)
				}
				joined[i] = slices.Concat(joined[i], Line{{Text: strings.Repeat(" ", max(left-joined[i].width(), 0))}}, part)
			}
			left += widths[c] + gap
		}
		for _, line := range joined {
			lines = append(lines, wrap(line, width)...)
		}
	}
	return lines
}

// indent puts first before the first line, and rest before the others.
func indent(lines []Line, first, rest table.Cell) []Line {
	if len(lines) == 0 {
		return []Line{{first}}
	}
	for i := range lines {
		lines[i] = slices.Insert(lines[i], 0, first)
		first = rest
	}
	return lines
}

// minWidth is the least room that text is wrapped in, however deep it is nested.
const minWidth = 6

// wrap breaks styled text at its newlines, and between words. A word that is too long is split.
func wrap(text Line, width int) []Line {
	w := wrapper{width: max(width, minWidth), lines: []Line{nil}}
	for _, cell := range text {
		for part := range strings.Lines(strings.ReplaceAll(cell.Text, "\t", "    ")) {
			part, endsLine := strings.CutSuffix(part, "\n")
			for word := range strings.SplitAfterSeq(part, " ") {
				w.add(word, cell.Style)
			}
			if endsLine {
				w.newLine()
			}
		}
	}
	return w.lines
}

type wrapper struct {
	lines       []Line
	width, used int
}

func (w *wrapper) newLine() { w.lines, w.used = append(w.lines, nil), 0 }

func (w *wrapper) add(word string, style table.Style) {
	bare := strings.TrimSuffix(word, " ")
	needed := ansi.StringWidth(bare)
	if w.used > 0 && needed > 0 && w.used+needed > w.width {
		w.newLine()
	}
	if needed > w.width {
		pieces := strings.Split(ansi.Hardwrap(bare, w.width, true), "\n")
		for _, piece := range pieces[:len(pieces)-1] {
			w.append(piece, style)
			w.newLine()
		}
		word, bare = pieces[len(pieces)-1]+word[len(bare):], pieces[len(pieces)-1]
		needed = ansi.StringWidth(bare)
	}
	if w.used+needed >= w.width {
		word = bare
	}
	w.append(word, style)
	w.used += needed + len(word) - len(bare)
}

func (w *wrapper) append(text string, style table.Style) {
	line := &w.lines[len(w.lines)-1]
	if last := len(*line) - 1; last >= 0 && (*line)[last].Style == style {
		(*line)[last].Text += text
	} else {
		*line = append(*line, table.Cell{Text: text, Style: style})
	}
}
