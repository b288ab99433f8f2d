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
	// wideWidth is the narrowest list that has a column for what an agent is doing and for its changes.
	wideWidth = 100
	// compactWidth is the width under which cells take their shortest form, and columns have no titles.
	compactWidth = 60
	// sidebarWidth is the width under which the sign alone gives the state, to leave room for the name.
	sidebarWidth = 40
	// measuredRows bounds the cost of a frame: only these first rows and the visible ones set the widths.
	measuredRows = 50
	// rowIndent is the width of the cursor and the sign.
	rowIndent = 3
)

func (m *model) agentGrid(indent int, hasTitles bool) grid[view.Row] {
	rows := m.list.rows
	if len(rows) > measuredRows {
		rows = slices.Concat(rows[:measuredRows], m.list.visible)
	}
	return newGrid(m.columns(m.width), rows, m.limits(), m.width-indent-1, hasTitles)
}

// limits keep the branch wherever there are titles. Without them it goes early, so a note never displaces it.
func (m *model) limits() []table.ColumnLimit {
	return slices.Concat(
		[]table.ColumnLimit{
			cutTo("DOING", 28), cutTo("BRANCH", 24), cutTo("NAME", 26), cutTo("TERMINAL", 12), cutTo("HOST", 12), cutTo("TOOL", 10),
			cutTo("PORTS", 11), cutTo("REPO", 14),
		},
		without(when(m.width < compactWidth, "BRANCH"), "MEMORY", "TASKS", "PORTS"),
		[]table.ColumnLimit{cutTo("BRANCH", 18)},
		without("TERMINAL", "CHANGES", "REPO"),
		[]table.ColumnLimit{cutTo("NAME", 16), cutTo("BRANCH", 14)},
		without("CONTEXT", "COST", "TOOL", "DOING", "PR"),
		[]table.ColumnLimit{cutTo("NAME", 10), cutTo("BRANCH", 10), cutTo("HOST", 6), cutTo("NOTE", 8), cutTo("BRANCH", 6)},
		without("HOST", "NOTE", "FOR", "STATE"),
		[]table.ColumnLimit{cutTo("NAME", 1)},
	)
}

// columns returns every column of a list of that width, from left to right.
func (m *model) columns(width int) []column[view.Row] {
	type row = view.Row
	wide := width >= wideWidth
	return []column[row]{
		{title: table.NameColumn.Title, cell: table.NameColumn.Cell},
		textColumn("HOST", table.Plain, func(r *row) string { return r.Host }),
		textColumn("TOOL", table.Faint, func(r *row) string { return r.Tool }),
		{title: "STATE", least: len("permission"), cell: func(r *row) table.Cell { return stateCell(r, width) }},
		{title: "FOR", least: 3, cell: func(r *row) table.Cell { return m.ageCell(r, wide) }, value: func(r *row) float64 { return m.now.Sub(r.Since).Seconds() }},
		textColumn("DOING", table.Faint, func(r *row) string {
			if !wide || r.Doing == "" { // in a narrow list it has a line of its own
				return ""
			}
			return m.doing(r)
		}),
		textColumn("REPO", table.Plain, repoText),
		textColumn("BRANCH", table.Plain, func(r *row) string {
			return when(width >= compactWidth || r.Name != "" || !strings.HasPrefix(r.Label, r.Worktree.Branch), r.Worktree.Branch)
		}),
		{title: "PR", cell: func(r *row) table.Cell { return table.Cell{Text: r.Pull.Short, Style: table.ToneStyle(r.Pull.Tone)} }},
		{title: "NOTE", cell: func(r *row) table.Cell { return m.noteCell(r, width < compactWidth) }},
		m.changesColumn(wide),
		contextColumn(width >= splitWidth),
		textColumn("TASKS", table.Plain, func(r *row) string { return r.Tasks.String() }),
		figureColumn("COST", func(r *row) string { return r.Cost }, func(r *row) float64 { return r.Usage.CostUSD }),
		figureColumn("MEMORY",
			func(r *row) string { return when(wide, view.Bytes(m.processes.of(r.Agent).MemoryBytes)) },
			func(r *row) float64 { return float64(m.processes.of(r.Agent).MemoryBytes) }),
		textColumn("PORTS", table.Plain, func(r *row) string { return view.Ports(m.processes.of(r.Agent).Ports) }),
		textColumn("TERMINAL", table.Faint, func(r *row) string { return r.Where }),
		{title: "ABOUT", rest: true, cell: func(r *row) table.Cell { return faint(m.about(r)) }},
	}
}

// about is a conversation's title, and the start of its last reply.
func (m *model) about(r *view.Row) string {
	const most = 200
	p := m.peeks[r.Key()]
	reply := ""
	if p.Reply != "" && p.moment == momentOf(*r.Agent) {
		reply, _, _ = strings.Cut(strings.TrimSpace(p.Reply), "\n")
		reply = strings.ToValidUTF8(reply[:min(len(reply), most)], "")
	}
	window := r.Terminal.WindowName
	if window == r.Label || window == r.Name { // as `new` leaves it
		window = ""
	}
	return joinWords(": ", cmp.Or(p.Title, window), reply)
}

func repoText(r *view.Row) string { return baseName(r.Worktree.RepoName()) }

func baseName(name string) string { return when(name != "", path.Base(name)) }

func stateCell(row *view.Row, width int) table.Cell {
	switch {
	case width < sidebarWidth:
		return table.Cell{}
	case width >= wideWidth && !row.Stale:
		return table.Cell{Text: row.Text, Style: table.ToneStyle(row.Tone)}
	}
	return table.Cell{Text: row.Word, Style: table.ToneStyle(row.Tone)}
}

func (m *model) ageCell(row *view.Row, wide bool) table.Cell {
	cell := table.AgeColumn(m.now).Cell(row)
	cell.Style = cmp.Or(cell.Style, table.Faint)
	if unit := strings.IndexAny(cell.Text, "dh"); unit >= 0 && !wide {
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
	if !compact {
		cell.Text = joinWords(" ", m.ending(a), cell.Text)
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

// ending is "lost" or "ended" for an agent that no longer runs, if its row shows its last result and so does not say that.
func (m *model) ending(r *view.Row) string {
	switch {
	case r.State != agent.Gone || r.Died || r.Word == string(agent.Gone):
		return ""
	case slices.ContainsFunc(m.latest.Lost, func(lost agent.Agent) bool { return lost.Key() == r.Key() }):
		return "lost"
	}
	return "ended"
}

// changesColumn has the time of its oldest reading in its title.
func (m *model) changesColumn(wide bool) column[view.Row] {
	oldest := m.now
	for _, row := range m.list.visible {
		if r, known := m.git.checkouts[row.Worktree.Path]; known && r.at.Before(oldest) {
			oldest = r.at
		}
	}
	asOf := clock(oldest, m.now)
	if len(asOf) == len(time.TimeOnly) {
		asOf = asOf[:len("15:04")]
	}
	changes := func(row *view.Row) (added, removed, files int) {
		r := m.git.checkouts[row.Worktree.Path]
		if !wide || r.Checkout == nil || r.Changes == nil || row.PartOfTurn {
			return 0, 0, 0
		}
		return r.Added, r.Removed, len(r.Files)
	}
	c := figureColumn("CHANGES", func(row *view.Row) string { return table.BriefChanges(changes(row)) }, func(row *view.Row) float64 {
		added, removed, _ := changes(row)
		return float64(added + removed)
	})
	c.note = " " + asOf
	return c
}
