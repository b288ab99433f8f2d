package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// Filter selects agents. An agent must match one value of every list that is not empty. One whose
// folder cannot be read matches any repository, since nothing shows that it is in another.
type Filter struct {
	IDs       []string // id prefixes, or names
	States    []agent.State
	Tools     []string
	Repos     []string // as in [allow], or a name with no owner
	Branches  []string // names, or patterns such as fix/*
	Worktrees []string // real paths: a checkout's top folder, or a folder outside git
	PIDs      []int    // the agent's process, or an ancestor of it
	NativeIDs []string
}

// Select returns the agents that match, in their order. The result is never nil.
func (f Filter) Select(agents []agent.Agent) []agent.Agent {
	isPrefix := map[string]bool{} // an id prefix wins over a name
	for _, word := range f.IDs {
		isPrefix[word] = slices.ContainsFunc(agents, func(a agent.Agent) bool { return hasIDPrefix(a, word) })
	}
	table := process.NewTable()
	selected := make([]agent.Agent, 0, len(agents))
	for _, a := range agents {
		picked := anyOf(f.IDs, func(word string) bool { return hasIDPrefix(a, word) || !isPrefix[word] && HasID(a, word) })
		if picked && f.matches(a, table) {
			selected = append(selected, a)
		}
	}
	return selected
}

func (f Filter) matches(a agent.Agent, table *process.Table) bool {
	return anyOf(f.States, func(state agent.State) bool { return state == a.State }) &&
		anyOf(f.Tools, func(tool string) bool { return tool == a.Tool }) &&
		(a.WorktreeUnknown || f.MatchesRepo(a.Worktree.RepoName())) &&
		(a.WorktreeUnknown || f.MatchesBranch(a.Worktree.Branch)) &&
		anyOf(f.Worktrees, func(dir string) bool { return inWorktree(a, dir) }) &&
		anyOf(f.PIDs, func(pid int) bool { return runsUnder(a, pid, table) }) &&
		anyOf(f.NativeIDs, func(id string) bool { return a.KnownAs(id) || a.ID == agent.NewID(a.Tool, id) })
}

// MatchesRepo reports whether the filter admits a repository, named as by [agent.Worktree.RepoName].
func (f Filter) MatchesRepo(repo string) bool {
	name := strings.TrimSuffix(repo[strings.LastIndex(repo, "/")+1:], ".git")
	return MatchRepo(f.Repos, repo) || anyOf(f.Repos, func(pattern string) bool { return strings.EqualFold(pattern, name) })
}

// MatchesBranch reports whether the filter admits a branch. A pattern that ends in * admits any rest.
func (f Filter) MatchesBranch(branch string) bool {
	return anyOf(f.Branches, func(pattern string) bool {
		prefix, isPattern := strings.CutSuffix(pattern, "*")
		return branch == pattern || isPattern && branch != "" && strings.HasPrefix(branch, prefix)
	})
}

func anyOf[T any](values []T, matches func(T) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, matches)
}

// HasID reports whether a word is an agent's name, or a prefix of its id. Case is ignored.
func HasID(a agent.Agent, word string) bool {
	return a.Name != "" && strings.EqualFold(a.Name, word) || hasIDPrefix(a, word)
}

// hasIDPrefix also accepts the id that a table showed for a lower source, since a row's id can
// change when a better source appears.
func hasIDPrefix(a agent.Agent, prefix string) bool {
	prefix = strings.ToLower(prefix)
	return strings.HasPrefix(string(a.ID), prefix) || len(prefix) >= len(a.ID.Short()) &&
		slices.ContainsFunc(a.NativeIDs, func(id string) bool { return strings.HasPrefix(string(agent.NewID(a.Tool, id)), prefix) })
}

func inWorktree(a agent.Agent, dir string) bool {
	if a.WorktreeUnknown {
		return fileio.Within(dir, a.Dir) || fileio.Within(a.Dir, dir)
	}
	if a.Worktree.Path != "" {
		return fileio.SameFile(a.Worktree.Path, dir)
	}
	return a.Dir != "" && fileio.Within(dir, fileio.RealPath(a.Dir))
}

func runsUnder(a agent.Agent, pid int, table *process.Table) bool {
	for info := range table.Lineage(a.PID) {
		if info.PID == pid {
			return true
		}
	}
	return a.PID == pid
}

// CheckIDs reports an id prefix or a name that more than one of the agents has.
func (f Filter) CheckIDs(agents []agent.Agent) error {
	for _, word := range f.IDs {
		var ids, matches []string
		selected := Filter{IDs: []string{word}}.Select(agents)
		for _, a := range selected {
			ids = append(ids, string(a.ID))
			matches = append(matches, strings.TrimSuffix(fmt.Sprintf("%s (%s in %s", a.ID.Short(), a.Tool, cmp.Or(a.Folder(), a.Host)), " in ")+")")
		}
		switch slices.Sort(ids); {
		case len(slices.Compact(ids)) <= 1:
		case hasIDPrefix(selected[0], word):
			return fmt.Errorf("the id %q could be %s or %s: give more of it", word, ids[0], ids[1])
		default:
			return fmt.Errorf("%d agents are named %q, so give an id: %s", len(selected), word, strings.Join(matches, ", "))
		}
	}
	return nil
}

// UnknownNameError is a word that cannot be an id, and that is the name of no agent.
type UnknownNameError struct {
	Word  string
	Names []string // those that there are
}

func (e *UnknownNameError) Error() string {
	return fmt.Sprintf("%q is not an agent's name, its id or the start of one", e.Word)
}

// CheckNames returns an [*UnknownNameError] for the first word that can select none of the agents.
func (f Filter) CheckNames(agents []agent.Agent) error {
	for _, word := range f.IDs {
		if agent.IsIDPrefix(word) || slices.ContainsFunc(agents, func(a agent.Agent) bool { return HasID(a, word) }) {
			continue
		}
		unknown := &UnknownNameError{Word: word}
		for _, a := range agents {
			if a.Name != "" {
				unknown.Names = append(unknown.Names, a.Name)
			}
		}
		return unknown
	}
	return nil
}

// Narrow returns the snapshot with only the agents that match, live or ended. It fails if an id or
// a name is ambiguous, or a name is unknown.
func (f Filter) Narrow(s Snapshot) (Snapshot, error) {
	if f.IsZero() && s.Agents != nil { // a fleet's list is too large to copy for nothing
		return s, nil
	}
	if len(f.IDs) > 0 {
		if err := cmp.Or(f.CheckIDs(s.Agents), f.CheckNames(s.Rows())); err != nil {
			return s, err
		}
	}
	s.Agents, s.Ended = f.Select(s.Agents), f.Select(s.Ended)
	return s, nil
}

// IsZero reports whether the filter has no condition.
func (f Filter) IsZero() bool {
	return len(f.IDs)+len(f.States)+len(f.Tools)+len(f.Repos)+len(f.Branches)+len(f.Worktrees)+len(f.PIDs)+len(f.NativeIDs) == 0
}

// Places returns the conditions that also apply to what an agent did in the past.
func (f Filter) Places() Filter {
	return Filter{Tools: f.Tools, Repos: f.Repos, Branches: f.Branches, Worktrees: f.Worktrees}
}
