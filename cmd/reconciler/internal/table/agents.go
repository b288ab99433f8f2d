package table

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Column is a column that a caller adds to the table of agents.
type Column struct {
	Title string
	Cell  func(agent.Agent) Cell
}

// Agents is the table of `who`. The extra columns come after GIT STATUS, and then those of usage.
func (s Screen) Agents(agents []agent.Agent, now time.Time, long bool, extra ...Column) string {
	rows := [][]Cell{Header("ID", "NAME", "HOST", "TOOL", "STATE", "FOR", "REPO", "BRANCH", "PR", "GIT STATUS", "WORKTREE", "TERMINAL", "PID", "SOURCE")}
	at := slices.IndexFunc(rows[0], func(title Cell) bool { return title.Text == "GIT STATUS" }) + 1
	extra = slices.Concat(extra, usageColumns(long))
	for i, column := range extra {
		rows[0] = slices.Insert(rows[0], at+i, Header(column.Title)...)
	}
	for _, nested := range Nest(agents) {
		a := *nested.Agent
		var pid, source string
		if long {
			pid, source = number("", a.PID), a.Source
		}
		row := Row(Plain, a.ID.Short(), a.Name, a.Host, nested.Prefix()+a.Tool, AgentState(a), Age(a.Since, now),
			a.Worktree.Repo, a.Worktree.Branch, number("#", a.PR), Changes(a.Worktree), s.Path(a.Folder()), TerminalText(a.Terminal), pid, source)
		row[0].Style, row[4].Style = Faint, AgentStyle(a)
		if a.NeedsPerson() {
			row[5].Style = Alert
		}
		for i, column := range extra {
			row = slices.Insert(row, at+i, column.Cell(a))
		}
		rows = append(rows, row)
	}
	return s.Grid(rows, []ColumnLimit{
		{"WORKTREE", 24}, {"BRANCH", 28}, {"REPO", 24}, {"NAME", 24}, {"SOURCE", 0}, {"TOKENS", 0}, {"MODEL", 0}, {"WORKTREE", 14}, {"PID", 0}, {"PR", 0}, {"CHANGES", 0},
		{"WORKTREE", minFolderWidth(agents)}, {"BRANCH", 14}, {"REPO", 12}, {"COST", 0}, {"TASKS", 0}, {"CONTEXT", 0}, {"TERMINAL", 0}, {"COLLISION", 0}, {"HOST", 8},
		{"STATE", len(agent.NeedsInput)}, {"ID", 0}, {"REPO", 0}, {"NAME", 10},
	})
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
	if !snapshot.MutedUntil.IsZero() {
		text += "\n" + s.Paint(Faint, "Alerts are muted for another "+Span(snapshot.MutedUntil.Sub(snapshot.ObservedAt))+".") + "\n"
	}
	return text
}
