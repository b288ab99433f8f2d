package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// column is a column of the list.
type column struct {
	title string
	// rank is the order in which columns get room. One that does not fit is left out.
	rank int
	// It is at least least cells wide, so that it does not move as states change. If it would be wider
	// than usual, it gets the rest only once every column has had its turn.
	least, usual int
	right        bool
	cell         func(*table.Nested) table.Cell
	width        int
}

const (
	// compactWidth is the width under which cells take their shortest form.
	compactWidth = 60
	// sidebarWidth is the width under which the mark alone gives the state, to leave room for the name.
	sidebarWidth = 40
	// measuredRows bounds the cost of a frame: only these first rows and the visible ones set the widths.
	measuredRows = 50
	// In a compact list, the columns after lastEssentialRank get only what whole names leave.
	lastEssentialRank = 4
	// rowIndent is the width of the cursor and the mark.
	rowIndent = 3
)

// grid is the columns that fit.
type grid struct {
	columns []column
	gap     string
}

func (m *model) newGrid(hasTitles bool) grid {
	rows := slices.Concat(m.list.rows[:min(len(m.list.rows), measuredRows)], m.list.visible)
	if len(m.list.rows) <= measuredRows {
		rows = m.list.rows
	}
	g := grid{columns: m.columns(rows, hasTitles), gap: "  "}
	if m.width < compactWidth {
		g.gap = " "
	}
	wanted, byRank := map[*column]int{}, make([]*column, len(g.columns))
	for i := range g.columns {
		c := &g.columns[i]
		byRank[i] = c
		for _, row := range rows {
			wanted[c] = max(wanted[c], textWidth(c.cell(row).Text))
		}
		if wanted[c] > 0 && hasTitles {
			wanted[c] = max(wanted[c], len(c.title))
		}
	}
	slices.SortFunc(byRank, func(a, b *column) int { return a.rank - b.rank })
	room := m.width - rowIndent - 1 + len(g.gap)
	for _, c := range byRank {
		width := max(c.least, min(wanted[c], cmp.Or(c.usual, wanted[c])))
		if wanted[c] > 0 && (width+len(g.gap) <= room || c.rank == 0) {
			c.width, room = width, room-width-len(g.gap)
		}
		if name := byRank[0]; c.rank == lastEssentialRank && m.width < compactWidth {
			more := max(0, min(wanted[name]-name.width, room))
			name.width, room = name.width+more, room-more
		}
	}
	for _, c := range byRank {
		if more := min(wanted[c]-c.width, room); c.width > 0 && more > 0 {
			c.width, room = c.width+more, room-more
		}
	}
	if m.width < compactWidth {
		byRank[0].width += max(room, 0)
	}
	g.columns = slices.DeleteFunc(g.columns, func(c column) bool { return c.width == 0 })
	return g
}

// columns returns every column, from left to right. The name is first.
func (m *model) columns(rows []*table.Nested, hasTitles bool) []column {
	compact := m.width < compactWidth
	name := column{title: "NAME", usual: min(max(m.width/4, m.width/2-16, 8), 26), cell: m.nameCell(rows)}
	age := column{title: "FOR", rank: 2, least: 3, right: true, cell: m.ageCell}
	columns := []column{
		name,
		{title: "HOST", rank: 4, usual: 12, cell: func(r *table.Nested) table.Cell { return table.Cell{Text: r.Host} }},
		{title: "TOOL", rank: 5, usual: 10, cell: func(r *table.Nested) table.Cell { return faint(r.Tool) }},
		{title: "STATE", rank: 1, least: len("permission"), cell: m.stateCell},
		age,
		{title: "NOTE", rank: 3, cell: func(r *table.Nested) table.Cell { return m.noteCell(*r.Agent, compact) }},
		{title: "TERMINAL", rank: 6, usual: 12, cell: func(r *table.Nested) table.Cell { return faint(table.TerminalText(r.Terminal)) }},
		{title: "BRANCH", rank: 10, usual: 18, cell: func(r *table.Nested) table.Cell {
			if m.title(*r.Agent) == table.Place(*r.Agent) && !hasTitles {
				return table.Cell{Text: pullRequest(*r.Agent)}
			}
			return table.Cell{Text: joinWords(" ", table.Place(*r.Agent), pullRequest(*r.Agent))}
		}},
	}
	if hasTitles {
		columns = append(columns, m.changesColumn())
	}
	return append(columns, usageColumns(hasTitles)...)
}

// tag tells an agent from another with the same title: its terminal's label, or the start of its id.
func tag(a agent.Agent) string { return cmp.Or(a.Terminal.Label, string(a.ID[:min(4, len(a.ID))])) }

// nameCell adds a tag to a title that several agents have.
func (m *model) nameCell(rows []*table.Nested) func(*table.Nested) table.Cell {
	first, repeated := map[string]agent.Key{}, map[string]bool{}
	for _, row := range rows {
		title := m.title(*row.Agent)
		if key, seen := first[title]; row.Depth == 0 && !seen {
			first[title] = row.Key()
		} else if row.Depth == 0 && key != row.Key() {
			repeated[title] = true
		}
	}
	return func(row *table.Nested) table.Cell {
		title := m.title(*row.Agent)
		switch unnamed := title == table.Place(*row.Agent); {
		case row.Depth > 0 && unnamed:
			title = row.Tool
		case repeated[title] && row.Depth == 0:
			title = tag(*row.Agent) + " " + title
		case unnamed && m.width < compactWidth:
			title = cmp.Or(row.Worktree.Branch, title)
			if title == "main" || title == "master" {
				title = table.Place(*row.Agent)
			}
		}
		return table.Cell{Text: row.Prefix() + title}
	}
}

func (m *model) stateCell(row *table.Nested) table.Cell {
	switch limited := table.Limited(*row.Agent); {
	case m.width < sidebarWidth:
		return table.Cell{}
	case limited != "" && m.width >= titlesWidth:
		return table.Cell{Text: limited, Style: stateStyle(*row.Agent)}
	}
	return table.Cell{Text: table.StateWord(*row.Agent), Style: stateStyle(*row.Agent)}
}

func (m *model) ageCell(row *table.Nested) table.Cell {
	cell := faint(table.Age(row.Since, m.now))
	if row.NeedsPerson() {
		cell.Style = stateStyle(*row.Agent)
	}
	if unit := strings.IndexAny(cell.Text, "dh"); unit >= 0 && m.width < titlesWidth {
		cell.Text = cell.Text[:unit+1]
	}
	return cell
}

// noteCell has the most serious collision, and says if the agent is muted.
func (m *model) noteCell(a agent.Agent, compact bool) table.Cell {
	cell := faint("")
	if collisions := m.git.collisionsOf(a); len(collisions) > 0 {
		cell = table.Cell{Text: string(collisions[0].Kind), Style: table.CollisionStyle(collisions[0].Kind)}
	}
	switch {
	case compact && cell.Text != "":
		cell.Text = "!"
	case compact && a.Muted:
		cell.Text = "~"
	case a.Muted:
		cell.Text = joinWords(" ", cell.Text, "muted")
	}
	return cell
}

// changesColumn has the time of its oldest reading in its title.
func (m *model) changesColumn() column {
	oldest := m.now
	for _, row := range m.list.visible {
		if r, known := m.git.checkouts[row.Worktree.Path]; known && r.at.Before(oldest) {
			oldest = r.at
		}
	}
	when := clock(oldest, m.now)
	if len(when) == len(time.TimeOnly) {
		when = when[:len("15:04")]
	}
	return column{title: "CHANGES " + when, rank: 11, cell: func(row *table.Nested) table.Cell {
		r := m.git.checkouts[row.Worktree.Path]
		if r.Checkout == nil || r.Changes == nil || row.PartOfTurn {
			return table.Cell{}
		}
		return table.Cell{Text: table.BriefChanges(r.Added, r.Removed, len(r.Files))}
	}}
}

func (g grid) titles() line {
	l := line{{Text: pad("", rowIndent)}}
	for _, c := range g.columns {
		l = append(l, faint(c.fit(c.title)+g.gap))
	}
	return trimGap(l)
}

func (g grid) row(row *table.Nested, selected bool) line {
	l := line{gutter(selected), mark(*row.Agent), {Text: " "}}
	for i, c := range g.columns {
		cell := c.cell(row)
		if i == 0 && (selected || row.Unseen) {
			cell.Style = bold
		}
		l = append(l, table.Cell{Text: c.fit(cell.Text) + g.gap, Style: cell.Style})
	}
	return trimGap(l)
}

// trimGap keeps the space after the last column from counting as cut text.
func trimGap(l line) line {
	l[len(l)-1].Text = strings.TrimRight(l[len(l)-1].Text, " ")
	return l
}

func (c column) fit(text string) string {
	if c.right {
		text = pad("", c.width-textWidth(text)) + text
	}
	return pad(text, c.width)
}
