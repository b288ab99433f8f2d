package watch

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

const (
	// compactWidth is the width under which cells take their shortest form.
	compactWidth = 60
	// sidebarWidth is the width under which the sign alone gives the state, to leave room for the name.
	sidebarWidth = 40
	// measuredRows bounds the cost of a frame: only these first rows and the visible ones set the widths.
	measuredRows = 50
	// rowIndent is the width of the cursor and the sign.
	rowIndent = 3
)

// leastWidths keep a column from moving as states change.
var leastWidths = map[string]int{"STATE": len("permission"), "FOR": 3}

var rightAligned = []string{"FOR", "CONTEXT", "TASKS", "COST"}

// grid is the columns that fit.
type grid struct {
	columns []table.Column
	widths  []int
	gap     string
}

func (m *model) newGrid(hasTitles bool) grid {
	rows := m.list.rows
	if len(rows) > measuredRows {
		rows = slices.Concat(rows[:measuredRows], m.list.visible)
	}
	columns := m.columns(hasTitles)
	header, wanted := make([]table.Cell, len(columns)), make([]int, len(columns))
	for i, c := range columns {
		header[i].Text = c.Title
		for r := range rows {
			wanted[i] = max(wanted[i], textWidth(c.Cell(&rows[r]).Text))
		}
		if wanted[i] > 0 && hasTitles {
			wanted[i] = max(wanted[i], len(c.Title))
		}
		if wanted[i] > 0 {
			wanted[i] = max(wanted[i], leastWidths[c.Title])
		}
	}
	g := grid{gap: "  "}
	if m.width < compactWidth {
		g.gap = " "
	}
	for i, width := range table.Fit(header, wanted, m.limits(columns), max(m.width-rowIndent-1, 1), len(g.gap)) {
		if width > 0 {
			g.columns, g.widths = append(g.columns, columns[i]), append(g.widths, width)
		}
	}
	return g
}

// limits are the order in which columns are cut or left out.
func (m *model) limits(columns []table.Column) []table.ColumnLimit {
	limit := func(title string, width int) table.ColumnLimit {
		return table.ColumnLimit{Title: title, MinWidth: width}
	}
	limits := []table.ColumnLimit{limit("DOING", 28), limit("TITLE", 16), limit("BRANCH", 18), limit("NAME", 26), limit("TERMINAL", 12), limit("HOST", 12), limit("TOOL", 10)}
	for _, c := range columns {
		if strings.HasPrefix(c.Title, "CHANGES") {
			limits = append(limits, limit(c.Title, 0))
		}
	}
	for _, title := range []string{"BRANCH", "REPO", "COST", "TASKS", "TITLE", "CONTEXT", "TERMINAL", "TOOL", "DOING"} {
		limits = append(limits, limit(title, 0))
	}
	return append(limits, limit("NAME", 10), limit("HOST", 0), limit("NOTE", 0), limit("FOR", 0), limit("STATE", 0), limit("NAME", 1))
}

// columns returns every column, from left to right. The name is first.
func (m *model) columns(hasTitles bool) []table.Column {
	columns := []table.Column{
		table.NameColumn,
		table.TextColumn("HOST", table.Plain, func(r *view.Row) string { return r.Host }),
		table.TextColumn("TOOL", table.Faint, func(r *view.Row) string { return r.Tool }),
		{Title: "STATE", Cell: m.stateCell},
		{Title: "FOR", Cell: m.ageCell},
		table.TextColumn("DOING", table.Faint, func(r *view.Row) string {
			if m.width < titlesWidth { // It has a line of its own then.
				return ""
			}
			return m.doing(r)
		}),
		{Title: "NOTE", Cell: func(r *view.Row) table.Cell { return m.noteCell(r, m.width < compactWidth) }},
		table.TextColumn("TERMINAL", table.Faint, func(r *view.Row) string { return r.Where }),
		table.TextColumn("REPO", table.Plain, repoText),
		table.TextColumn("BRANCH", table.Plain, func(r *view.Row) string {
			if strings.HasPrefix(r.Label, r.Worktree.Branch) && r.Name == "" { // its label says that
				return pullRequest(*r.Agent)
			}
			return joinWords(" ", r.Worktree.Branch, pullRequest(*r.Agent))
		}),
	}
	if hasTitles {
		columns = append(columns, m.changesColumn())
	}
	title := table.TextColumn("TITLE", table.Faint, func(r *view.Row) string { return cmp.Or(m.peeks[r.Key()].Title, r.Terminal.WindowName) })
	return slices.Concat(columns, usageColumns(hasTitles), []table.Column{title})
}

func repoText(r *view.Row) string {
	if repo := r.Worktree.RepoName(); repo != "" {
		return path.Base(repo)
	}
	return ""
}

func (m *model) stateCell(row *view.Row) table.Cell {
	switch {
	case m.width < sidebarWidth:
		return table.Cell{}
	case m.width >= titlesWidth && !row.Stale:
		return table.Cell{Text: row.Text, Style: table.ToneStyle(row.Tone)}
	}
	return table.Cell{Text: row.Word, Style: table.ToneStyle(row.Tone)}
}

func (m *model) ageCell(row *view.Row) table.Cell {
	cell := table.AgeColumn(m.now).Cell(row)
	cell.Style = cmp.Or(cell.Style, table.Faint)
	if unit := strings.IndexAny(cell.Text, "dh"); unit >= 0 && m.width < titlesWidth {
		cell.Text = cell.Text[:unit+1]
	}
	return cell
}

// noteCell has the most serious collision, and says if the agent is muted.
func (m *model) noteCell(a *view.Row, compact bool) table.Cell {
	cell := faint("")
	if collisions := m.git.collisionsOf(*a.Agent); len(collisions) > 0 {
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
func (m *model) changesColumn() table.Column {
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
	return table.Column{Title: "CHANGES " + when, Cell: func(row *view.Row) table.Cell {
		r := m.git.checkouts[row.Worktree.Path]
		if r.Checkout == nil || r.Changes == nil || row.PartOfTurn {
			return table.Cell{}
		}
		return table.Cell{Text: table.BriefChanges(r.Added, r.Removed, len(r.Files))}
	}}
}

func (g grid) titles() line {
	l := line{{Text: pad("", rowIndent)}}
	for i, c := range g.columns {
		l = append(l, faint(g.fit(i, c.Title)))
	}
	return trimGap(l)
}

func (g grid) row(row *view.Row, selected bool) line {
	l := line{gutter(selected), sign(row.Badge), {Text: " "}}
	for i, c := range g.columns {
		cell := c.Cell(row)
		if i == 0 && (selected || row.Unseen) {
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
func (g grid) fit(column int, text string) string {
	title, width := g.columns[column].Title, g.widths[column]
	text = table.Cut(title, agent.Printable(text), width)
	if slices.Contains(rightAligned, title) {
		text = pad("", width-textWidth(text)) + text
	}
	return pad(text, width) + g.gap
}
