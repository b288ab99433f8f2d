package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// Filter selects agents. An agent must match one value of every list that is not empty. One whose
// folder cannot be read matches any repository, since nothing shows that it is in another.
type Filter struct {
	IDs       []string // words: see [AnswersTo]
	States    []agent.State
	Tools     []string
	Repos     []string // as in [allow], or a name with no owner
	Branches  []string // names, or patterns such as fix/*
	Worktrees []string // real paths: a checkout's top folder, or a folder outside git
	PIDs      []int    // the agent's process, or an ancestor of it
	NativeIDs []string
	// Acts is set for a command that acts on agents. A word that could mean two of them then means both,
	// and so is ambiguous, where otherwise an id wins over a label, and a label over a tmux window.
	Acts bool
}

// Select returns the agents that match, in their order. The result is never nil.
func (f Filter) Select(agents []agent.Agent) []agent.Agent {
	picked := map[*agent.Agent]bool{}
	for _, word := range f.IDs {
		for _, a := range f.meant(word, agents) {
			picked[a] = true
		}
	}
	table := process.NewTable()
	selected := make([]agent.Agent, 0, len(agents))
	for i := range agents {
		if (len(f.IDs) == 0 || picked[&agents[i]]) && f.matches(agents[i], table) {
			selected = append(selected, agents[i])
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

// Narrow returns the snapshot with only the agents that match, live or ended. It fails if a word is
// ambiguous or unknown.
func (f Filter) Narrow(s Snapshot) (Snapshot, error) {
	if f.IsZero() && s.Agents != nil { // a fleet's list is too large to copy for nothing
		return s, nil
	}
	rows := slices.Concat(s.Agents, s.Ended)
	if err := cmp.Or(f.CheckAmbiguity(rows), f.CheckNames(rows)); err != nil {
		return s, err
	}
	s.Agents, s.Ended = []agent.Agent{}, nil
	for _, a := range f.Select(rows) {
		if a.State == agent.Gone {
			s.Ended = append(s.Ended, a)
		} else {
			s.Agents = append(s.Agents, a)
		}
	}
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
