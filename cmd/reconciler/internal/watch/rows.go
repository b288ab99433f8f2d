package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
)

func sign(b view.Badge) table.Cell { return table.Cell{Text: b.Sign, Style: table.ToneStyle(b.Tone)} }

// slot is a line of the list.
type slot struct {
	kind    slotKind
	section int
	row     int // in the list's rows; for a heading, the first under it
}

type slotKind int

const (
	headingSlot slotKind = iota
	rowSlot
	detailSlot // under a row that needs a person or, in a narrow list, is limited
)

// slots returns the lines of the rows within a screen's height of the selected one, since no other can be
// shown, and the first and last lines of the selected row.
func (l *list) slots(height int, narrow bool) (slots []slot, first, last int) {
	from, to, start := l.at-height-1, l.at+height+2, 0
	for i, section := range l.sections {
		for row := max(start, from); row < min(start+len(section.Rows), to); row++ {
			if row == start && (len(l.sections) > 1 || section.Group != view.Others) {
				slots = append(slots, slot{headingSlot, i, row})
			}
			rowStart := len(slots)
			slots = append(slots, slot{rowSlot, i, row})
			if a := l.rows[row].Agent; a.NeedsPerson() || narrow && (view.IsLimited(a) || l.rows[row].Doing != "") {
				slots = append(slots, slot{detailSlot, i, row})
			}
			if row == l.at {
				first, last = rowStart, len(slots)-1
			}
		}
		start += len(section.Rows)
	}
	return slots, first, last
}

// scrollToSelection returns the lines to show, and whether there are others above them.
func (l *list) scrollToSelection(height int, narrow bool) (shown []slot, scrolled bool) {
	slots, first, last := l.slots(height, narrow)
	top, _ := slices.BinarySearchFunc(slots, l.top, func(a, b slot) int { return cmp.Or(a.row-b.row, int(a.kind-b.kind)) })
	top = scroll(scroll(top, last, len(slots), height), first, len(slots), height)
	if l.top = slots[top]; top == 0 {
		l.top = slot{} // so that a heading that appears above it is shown
	}
	return slots[top:min(top+height, len(slots))], top > 0
}

// drawList returns at most height lines, from line y of the frame. Only those are built, however many
// agents there are.
func (m *model) drawList(y, height int) (lines []line) {
	l := &m.list
	hasTitles := m.width >= compactWidth && height >= 4
	if hasTitles {
		height--
	}
	if height <= 0 {
		return nil
	}
	slots, scrolled := l.scrollToSelection(height, m.width < wideWidth)
	l.visible = slices.Clone(l.rows[slots[0].row : slots[len(slots)-1].row+1])
	l.notePosition(l.at, len(l.visible), len(l.rows))
	indent := rowIndent
	if len(l.marks) > 0 {
		indent += markWidth
	}
	grid := m.agentGrid(indent, hasTitles)
	titles := grid.titles(m, &l.listControls, indent, titlesLine(y, hasTitles))
	if hasTitles {
		lines = append(lines, titles)
	}
	for i, s := range slots {
		row, selected := &l.rows[s.row], s.row == l.at
		// A heading stays visible as its rows scroll.
		if s.kind == headingSlot || i == 0 && scrolled && !selected {
			lines = append(lines, heading(l.sections[s.section]))
			continue
		}
		m.targets = append(m.targets, target{y + len(lines), 0, m.width, func() tea.Cmd { return m.clickRow(s.row) }})
		if s.kind == rowSlot {
			lines = append(lines, grid.row(l.prefix(row, selected), row, selected || row.Unseen))
		} else {
			lines = append(lines, m.detailLine(row, selected))
		}
	}
	return lines
}

func (l *list) prefix(row *view.Row, selected bool) line {
	prefix := line{gutter(selected)}
	if len(l.marks) > 0 {
		prefix = append(prefix, l.marks.cell(identifyAgent(row)))
	}
	return append(prefix, sign(row.Badge), table.Cell{Text: " "})
}

func heading(section view.Section) line {
	style := map[view.Group]table.Style{view.NeedsYou: table.Alert, view.Unseen: bold + ";" + table.Cyan, view.Others: bold}[section.Group]
	return line{{Text: " " + string(section.Group), Style: style}, faint(" " + strconv.Itoa(len(section.Rows)))}
}

// doing is a working agent's call, how long it has taken, and its command or file.
func (m *model) doing(r *view.Row) string {
	return joinWords(": ", table.Doing(r, m.now), view.OneLine(m.Backend.Subject(r.Agent)))
}

// detailLine says until when an agent is limited, what it is doing, or what it asks. If that cannot be read, it says where the agent is.
func (m *model) detailLine(r *view.Row, selected bool) line {
	a := *r.Agent
	if view.IsLimited(r.Agent) {
		return line{gutter(selected), {Text: "    " + r.Text, Style: table.ToneStyle(r.Tone)}}
	}
	if r.Doing != "" {
		return line{gutter(selected), faint("    " + m.doing(r))}
	}
	peek, _ := m.peek(a)
	if peek.Request == nil || peek.Request.Summary() == "" {
		text := joinWords(" in ", a.Tool, cmp.Or(m.Screen.Path(a.Folder()), r.Place))
		if m.width < sidebarWidth {
			text = r.Word + ", " + text
		}
		return line{gutter(selected), faint("    " + text)}
	}
	l := line{gutter(selected), {Text: "    "}}
	if len(peek.Queued) > 0 {
		l = append(l, faint(fmt.Sprintf("(1 of %d) ", 1+len(peek.Queued))))
	}
	return append(l, table.Cell{Text: peek.Request.Summary()})
}
