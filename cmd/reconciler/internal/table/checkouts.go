package table

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// shownFiles is how many files of a checkout or a collision are named. JSON has the rest.
const shownFiles = 10

// CheckoutChanges sums up a checkout's work against the base, such as "2 commits +40 -3, 1 uncommitted".
func CheckoutChanges(c *checkouts.Checkout) string {
	switch {
	case c == nil:
		return ""
	case c.Changes == nil && c.Err != nil:
		return "git cannot tell"
	case c.Changes == nil:
		return ""
	}
	var parts []string
	if text := commitsAndLines(c); text != "" {
		parts = append(parts, text)
	}
	if c.Uncommitted > 0 {
		parts = append(parts, fmt.Sprintf("%d uncommitted", c.Uncommitted))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func commitsAndLines(c *checkouts.Checkout) string {
	var text string
	if c.Ahead > 0 {
		text = Count(c.Ahead, "commit")
	}
	return strings.TrimSpace(text + lineCounts(c.Added, c.Removed))
}

func lineCounts(added, removed int) string {
	if added == 0 && removed == 0 {
		return ""
	}
	return fmt.Sprintf(" +%d -%d", added, removed)
}

// FileChange is a file with its lines, such as "src/auth.go +3 -1".
func FileChange(file checkouts.File) string {
	text := file.Path
	if file.From != "" {
		text = file.From + " → " + text
	}
	if text += lineCounts(file.Added, file.Removed); file.Uncommitted {
		text += " (uncommitted)"
	}
	return agent.Printable(text)
}

// VerdictStyle is the colour of a verdict.
func VerdictStyle(verdict checkouts.Verdict) Style {
	styles := map[checkouts.Verdict]Style{
		checkouts.Merged: Green, checkouts.Unsaved: Alert, checkouts.Unknown: Red, checkouts.Missing: Red, checkouts.Main: Faint,
	}
	return styles[verdict]
}

// CollisionStyle makes the collisions that lose or block work stand out.
func CollisionStyle(kind checkouts.Kind) Style {
	if kind == checkouts.Overlap {
		return Plain
	}
	return Red
}

// CollisionText is a collision on one line, such as "conflict: ~/a and ~/b, in src/auth.go".
func (s Screen) CollisionText(c checkouts.Collision) string {
	var paths, ids []string
	for _, path := range c.Worktrees {
		paths = append(paths, s.Path(path))
	}
	text := string(c.Kind) + ": " + strings.Join(paths, " and ")
	if c.Base != "" {
		text += " and its base " + c.Base
	}
	if c.Kind == checkouts.Shared {
		for _, id := range c.Agents {
			ids = append(ids, id.Short())
		}
		return agent.Printable(text + ", by " + strings.Join(ids, ", "))
	}
	text += ", in " + strings.Join(c.Files[:min(len(c.Files), shownFiles)], ", ")
	if more := len(c.Files) - shownFiles; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return agent.Printable(text)
}

// ActivityColumns are the columns that `who --long` adds.
func ActivityColumns(activity checkouts.Activity) []Column {
	return []Column{
		{"CHANGES", func(a *view.Row) Cell {
			if c := activity.At(a.Worktree.Path); c != nil && c.Changes != nil {
				return Cell{commitsAndLines(c), Plain}
			}
			return Cell{}
		}},
		{"COLLISION", func(a *view.Row) Cell {
			if found := checkouts.Involving(activity.Collisions, a.Worktree.Path); len(found) > 0 && a.State != agent.Done && a.State != agent.Gone {
				return Cell{string(found[0].Kind), CollisionStyle(found[0].Kind)}
			}
			return Cell{}
		}},
	}
}

// Activity names the files that each checkout changed, and then the collisions.
func (s Screen) Activity(activity checkouts.Activity) string {
	var out strings.Builder
	for _, c := range activity.Checkouts {
		if c.Changes == nil || len(c.Files) == 0 {
			continue
		}
		title := s.Path(c.Path) + ": " + CheckoutChanges(c)
		switch {
		case !c.Since.IsZero():
			title += "; on " + c.Base + " since its agents began"
		case c.Merged && c.Ahead > 0:
			title += "; merged into " + c.Base
		case c.Base != "":
			title += "; base " + c.Base
		}
		fmt.Fprintf(&out, "\n%s\n", agent.Printable(title))
		for _, file := range c.Files[:min(len(c.Files), shownFiles)] {
			fmt.Fprintf(&out, "  %s\n", FileChange(file))
		}
		if more := len(c.Files) + c.MoreFiles - shownFiles; more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String() + s.collisions(activity.Collisions) + s.Unread(activity.Errors)
}

func (s Screen) collisions(all []checkouts.Collision) string {
	var text string
	for _, c := range all {
		text += s.Paint(CollisionStyle(c.Kind), s.CollisionText(c)) + "\n"
	}
	return paragraph(text)
}

// Unread says what could not be read.
func (s Screen) Unread(errs []reconcile.SourceError) string {
	var text string
	for _, failure := range errs {
		text += s.Paint(Red, agent.Printable(s.Path(failure.Source)+": "+failure.Error)) + "\n"
	}
	return paragraph(text)
}

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return "\n" + text
}

// Worktrees is the table of `worktrees`. An agent goes by its label, if agents gives it one.
func (s Screen) Worktrees(report checkouts.Report, agents []agent.Agent, now time.Time) string {
	names := map[agent.ID]string{}
	for _, a := range agents {
		names[a.ID] = a.Label
	}
	rows := [][]Cell{Header("WORKTREE", "REPO", "BRANCH", "VERDICT", "AGENTS", "CHANGES", "PR", "BEHIND", "USED", "NOTE")}
	var pulls []agent.PullStatus
	for _, w := range report.Worktrees {
		var ids []string
		for _, id := range w.Agents {
			ids = append(ids, cmp.Or(names[id], id.Short()))
		}
		var behind, note string
		if w.Changes != nil {
			behind = number("", w.Behind)
		}
		// The other reasons repeat the verdict or a column.
		if slices.Contains([]checkouts.Verdict{checkouts.Unsaved, checkouts.Merged, checkouts.InUse}, w.Verdict) && len(ids) == 0 {
			note = w.Keep
		}
		row := Row(Plain, s.Path(w.Path), s.Path(w.RepoName()), w.Branch, w.Description, strings.Join(ids, " "),
			CheckoutChanges(&w.Checkout), "", behind, Age(w.LastUsed, now), note)
		row[3].Style, row[9].Style = VerdictStyle(w.Verdict), Faint
		row[6] = pullCell(view.PullOf(w.PullStatus, 0), true)
		rows, pulls = append(rows, row), append(pulls, w.PullStatus)
	}
	limits := []ColumnLimit{
		{"NOTE", 30}, {"WORKTREE", 30}, {"BRANCH", 24}, {"REPO", 0}, {"NOTE", 0}, {"AGENTS", 17}, {"BEHIND", 0},
		{"WORKTREE", 18}, {"BRANCH", 12}, {"CHANGES", 16}, {"BRANCH", 0}, {"PR", 0},
	}
	return s.Grid(rows, limits) + s.collisions(report.Collisions) + s.Unread(report.Errors) + s.pullNotes(pulls)
}

// PrunePlan lists the linked worktrees that stay, each with its reason, and then those that go.
func (s Screen) PrunePlan(report checkouts.Report, now time.Time) string {
	kept := [][]Cell{Header("KEEP", "BECAUSE")}
	removed := [][]Cell{Header("REMOVE", "BRANCH", "USED", "FREES")}
	for _, w := range report.Worktrees {
		if w.Keep == "" {
			removed = append(removed, Row(Plain, s.Path(w.Path), w.Branch, Age(w.LastUsed, now), Bytes(w.Bytes)))
			removed = append(removed, ignoredFolderRows(w.IgnoredFolders)...)
		} else if w.Verdict != checkouts.Main {
			kept = append(kept, Row(Plain, s.Path(w.Path), w.Keep))
		}
	}
	var text string
	for _, rows := range [][][]Cell{kept, removed} {
		if len(rows) > 1 {
			text += s.Grid(rows, nil) + "\n"
		}
	}
	return text
}

// ignoredFolderRows gives one row to the many folders of one name, such as __pycache__.
func ignoredFolderRows(folders []checkouts.Folder) (rows [][]Cell) {
	counts, sizes := map[string]int{}, map[string]int64{}
	for _, folder := range folders {
		counts[path.Base(folder.Path)]++
		sizes[path.Base(folder.Path)] += folder.Bytes
	}
	for _, folder := range folders {
		name := path.Base(folder.Path)
		n := counts[name]
		switch {
		case n > shownFiles:
			rows = append(rows, Row(Faint, fmt.Sprintf("  with %d ignored folders named %s", n, name), "", "", Bytes(sizes[name])))
			counts[name] = 0
		case n > 0:
			rows = append(rows, Row(Faint, "  with the ignored "+folder.Path+"/", "", "", Bytes(folder.Bytes)))
		}
	}
	return rows
}

// Bytes is a size, such as "1.5 GiB".
func Bytes(n int64) string {
	size, unit := float64(n)/1024, 0
	units := []string{"KiB", "MiB", "GiB", "TiB"}
	for ; size >= 1024 && unit < len(units)-1; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %s", size, units[unit])
}
