package table

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Column is a column of a list of agents.
type Column struct {
	Title string
	Cell  func(*view.Row) Cell
}

// TextColumn returns a column in one style.
func TextColumn(title string, style Style, text func(*view.Row) string) Column {
	return Column{title, func(r *view.Row) Cell { return Cell{text(r), style} }}
}

// NameColumn has the agent's label, under its parent's.
var NameColumn = TextColumn("NAME", Plain, func(r *view.Row) string { return r.Prefix() + r.Label })

// AgeColumn has the time in the present state.
func AgeColumn(now time.Time) Column {
	return Column{"FOR", func(r *view.Row) Cell {
		if r.NeedsPerson() {
			return Cell{Age(r.Since, now), ToneStyle(r.Tone)}
		}
		return Cell{Age(r.Since, now), Plain}
	}}
}

// Agents is the table of `who`. The extra columns come after GIT STATUS.
func (s Screen) Agents(agents []agent.Agent, now time.Time, long bool, extra ...Column) string {
	column := func(title string, text func(*view.Row) string) Column { return TextColumn(title, Plain, text) }
	// Only the long list reads the files that hold the totals.
	ifLong := func(title string, text func(*view.Row) string) Column {
		if !long {
			text = func(*view.Row) string { return "" }
		}
		return column(title, text)
	}
	columns := slices.Concat([]Column{
		TextColumn("ID", Faint, func(r *view.Row) string { return r.ID.Short() }),
		NameColumn,
		column("HOST", func(r *view.Row) string { return r.Host }),
		column("TOOL", func(r *view.Row) string { return r.Tool }),
		{"STATE", func(r *view.Row) Cell { return Cell{r.StateWithMarks(), ToneStyle(r.Tone)} }},
		AgeColumn(now),
		column("DOING", func(r *view.Row) string { return Doing(r, now) }),
		column("REPO", func(r *view.Row) string { return s.Path(r.Worktree.RepoName()) }),
		column("BRANCH", func(r *view.Row) string { return r.Worktree.Branch }),
		{"PR", func(r *view.Row) Cell { return pullCell(r.Pull, long) }},
		column("GIT STATUS", func(r *view.Row) string { return Changes(r.Worktree) }),
	}, extra, []Column{
		{"CONTEXT", ContextCell},
		column("TASKS", func(r *view.Row) string { return r.Tasks.String() }),
		ifLong("MODEL", func(r *view.Row) string { return r.Usage.Model }),
		ifLong("TOKENS", tokensText),
		ifLong("COST", func(r *view.Row) string { return r.Cost }),
		ifLong("MEMORY", func(r *view.Row) string { return view.Bytes(r.MemoryBytes) }),
		ifLong("PORTS", func(r *view.Row) string { return view.Ports(r.Ports) }),
		column("WORKTREE", func(r *view.Row) string { return s.Path(r.Folder()) }),
		column("TERMINAL", func(r *view.Row) string { return r.Where }),
		ifLong("PID", func(r *view.Row) string { return number("", r.PID) }),
		ifLong("SOURCE", func(r *view.Row) string { return r.Source }),
	})
	rows := view.Rows(agents)
	cells := make([][]Cell, len(rows)+1)
	for _, c := range columns {
		cells[0] = append(cells[0], Cell{c.Title, Faint})
		for i := range rows {
			cells[i+1] = append(cells[i+1], c.Cell(&rows[i]))
		}
	}
	return s.Grid(cells, []ColumnLimit{
		{"WORKTREE", 24}, {"BRANCH", 28}, {"REPO", 24}, {"NAME", 28}, {"SOURCE", 0}, {"DOING", 16}, {"TOKENS", 0}, {"MEMORY", 0}, {"MODEL", 0}, {"WORKTREE", 14}, {"PID", 0}, {"PR", 0}, {"PORTS", 0}, {"CHANGES", 0},
		{"WORKTREE", minFolderWidth(agents)}, {"BRANCH", 14}, {"REPO", 12}, {"COST", 0}, {"TASKS", 0}, {"DOING", 0}, {"CONTEXT", 0}, {"TERMINAL", 0}, {"BRANCH", 0}, {"COLLISION", 0}, {"HOST", 8},
		{"STATE", len("interrupted")}, {"ID", 0}, {"REPO", 0}, {"NAME", 10},
	})
}

// Doing is a working agent's call and how long that has taken, such as "Bash 40s".
func Doing(r *view.Row, now time.Time) string {
	if r.Doing == "" {
		return ""
	}
	return strings.TrimSpace(r.Doing + " " + Age(r.Activity.Since, now))
}

func tokensText(r *view.Row) string {
	if r.Usage.Tokens() == 0 {
		return ""
	}
	return view.Tokens(r.Usage.Tokens())
}

// minFolderWidth allows the folder column to be dropped only if every row has a repository.
func minFolderWidth(agents []agent.Agent) int {
	for _, a := range agents {
		if a.Worktree.Repo == "" {
			return 10
		}
	}
	return 0
}

func number(prefix string, n int) string {
	if n == 0 {
		return ""
	}
	return prefix + strconv.Itoa(n)
}

// NoAgents says that there are none, where we looked, and what to try.
func (s Screen) NoAgents(places []string) string {
	text := "No agents are running.\n\nLooked at:\n"
	for _, place := range places {
		text += "  " + agent.Printable(place) + "\n"
	}
	return text + "\nStart one (claude, codex, opencode, ...) and ask again, or run `reconciler doctor`.\n"
}

// Footer counts the dropped observations and failed sources, and says if alerts are muted.
func (s Screen) Footer(snapshot reconcile.Snapshot) string {
	var parts []string
	style := Faint
	if dropped := snapshot.Dropped - snapshot.DroppedFailures; dropped > 0 {
		parts = append(parts, strconv.Itoa(dropped)+" dropped")
	}
	if len(snapshot.Errors) > 0 {
		var names []string
		for _, failure := range snapshot.Errors {
			names = append(names, agent.Printable(failure.Source))
		}
		names, style = slices.Compact(names), Red
		parts = append(parts, Count(len(names), "source")+" failed ("+strings.Join(names, ", ")+")")
	}
	var text string
	if len(parts) > 0 {
		text = "\n" + s.Paint(style, strings.Join(parts, ", ")+": `reconciler doctor` says why.") + "\n"
	}
	var pulls []agent.PullStatus
	for i := range snapshot.Agents {
		if snapshot.Agents[i].PullRequestError != "" {
			pulls = append(pulls, snapshot.Agents[i].PullStatus)
		}
	}
	text += s.pullNotes(pulls)
	if len(snapshot.Lost) > 0 {
		text += "\n" + view.LostText(len(snapshot.Lost)) + ": `reconciler resume` lists and opens them.\n"
	}
	if !snapshot.MutedUntil.IsZero() {
		text += "\n" + s.Paint(Faint, "Alerts are muted for another "+Span(snapshot.MutedUntil.Sub(snapshot.ObservedAt))+".") + "\n"
	}
	return text
}
