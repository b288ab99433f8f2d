package agent

import (
	"cmp"
	"path"
)

// IsUsualBase reports whether a branch has a name that base branches have, which says nothing about a task.
func IsUsualBase(branch string) bool { return branch == "main" || branch == "master" }

// BareLabel is the agent's Label before any suffix: its name, else its branch unless that is the base
// branch, else its folder's name. An agent of another host has only a repository in place of a folder.
func (a *Agent) BareLabel() string {
	branch := a.Worktree.Branch
	if a.OnBase || IsUsualBase(branch) {
		branch = ""
	}
	label := cmp.Or(a.Name, branch)
	if place := cmp.Or(a.Worktree.Path, a.Dir, a.Worktree.Repo); label == "" && place != "" {
		label = path.Base(place)
	}
	return Printable(cmp.Or(label, a.Worktree.Branch, a.Tool))
}
