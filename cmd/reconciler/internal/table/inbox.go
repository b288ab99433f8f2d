package table

import (
	"cmp"
	"path"
	"sort"

	"reconciler/reconcile/agent"
)

// The names of the sections, in their order.
const (
	NeedsYou = "Needs you"
	Unseen   = "Unseen"
	Others   = "Others"
)

// Section is a run of rows under one heading of a live view.
type Section struct {
	Name string
	Rows []*Nested
}

// Sections divides rows that were nested in order of urgency. Subagents stay with their parent, in the
// section of the most urgent of them.
func Sections(rows []*Nested) (sections []Section) {
	for len(rows) > 0 {
		name := rows[0].section()
		end := sort.Search(len(rows), func(i int) bool { return rows[i].section() != name })
		sections, rows = append(sections, Section{name, rows[:end]}), rows[end:]
	}
	return sections
}

func (n Nested) section() string {
	switch {
	case n.first.NeedsPerson():
		return NeedsYou
	case n.first.Unseen:
		return Unseen
	}
	return Others
}

// Title is what a live view calls an agent: its name, else the title that it generated, else the name
// of its tmux window, else where it works. A generated title is prose.
func Title(a agent.Agent, generated string) string {
	return cmp.Or(a.Name, generated, a.Terminal.WindowName, Place(a), a.Tool)
}

// Place is an agent's repository and branch, such as "app:main", or else its folder's name.
func Place(a agent.Agent) string {
	switch repo := cmp.Or(a.Worktree.Repo, a.Worktree.Path); {
	case repo != "" && a.Worktree.Branch != "":
		return path.Base(repo) + ":" + a.Worktree.Branch
	case a.Worktree.Branch == "" && a.Folder() != "":
		return path.Base(a.Folder())
	}
	return cmp.Or(a.Worktree.Branch, a.Worktree.Repo)
}

// StateWord is the one word that says most about an agent's state, such as "permission" or "died".
func StateWord(a agent.Agent) string {
	switch {
	case a.Stale:
		return "stale"
	case a.Died:
		return "died"
	case Limited(a) != "":
		return "limited"
	case a.State == agent.NeedsInput:
		return cmp.Or(string(a.WaitingFor), "waiting")
	case a.LastTurn == agent.Failed, a.LastTurn == agent.Interrupted:
		return string(a.LastTurn)
	case a.Unseen:
		return "finished"
	}
	return string(a.State)
}

// BriefChanges is a checkout's lines against the base, such as "+40 -3", or else its count of files.
func BriefChanges(added, removed, files int) string {
	switch {
	case added+removed > 0:
		return lineCounts(added, removed)[1:]
	case files > 0:
		return Count(files, "file")
	}
	return ""
}
