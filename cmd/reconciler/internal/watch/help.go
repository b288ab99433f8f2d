package watch

import (
	"cmp"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
)

// helpPanel lists the keys of the panel under it.
type helpPanel struct {
	about panel
	top   int
}

func (h *helpPanel) draw(m *model, _, height int) []line {
	return window(helpPage(m.bindings(h.about), h.about == agentsTab{}, m.width), &h.top, height, "")
}

func (h *helpPanel) move(_ *model, by int) { h.top += by }

func (h *helpPanel) bindings(m *model) []binding {
	return []binding{{keys: keys("? enter space"), run: do(func() { m.close(h) })}}
}

// helpPage lists the keys and the marks, in as many columns as fit.
func helpPage(bindings []binding, withMarks bool, width int) (lines []line) {
	const columnWidth = 39
	count := max(1, min(width/columnWidth, 4))
	each := min(width, columnWidth)
	sections, taken := map[string][]line{}, map[string]bool{}
	for _, b := range bindings {
		if b.help != "" && !taken[b.keys[0]] {
			label, help := table.Cell{Text: " " + pad(cmp.Or(b.label, strings.Join(b.keys, " ")), 10), Style: accent}, table.Cell{Text: b.help}
			if b.whyNot != "" {
				label.Style, help.Style = table.Faint, table.Faint
			}
			section := cmp.Or(b.section, actSection)
			sections[section] = append(sections[section], hanging(label, help, each)...)
		}
		taken[b.keys[0]] = true
	}
	var blocks [][]line
	for _, section := range []string{moveSection, answerSection, actSection, lookSection} {
		if len(sections[section]) > 0 {
			blocks = append(blocks, append([]line{{{Text: " " + section, Style: bold}}}, sections[section]...))
		}
	}
	if withMarks {
		blocks = append(blocks, markList())
	}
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
