package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/fileio"
	"reconciler/reconcile/process"
)

// Filter selects agents. An agent must match one value of every list that is not empty. One whose
// folder cannot be read matches any repository, since nothing shows that it is in another.
type Filter struct {
	IDs       []string // prefixes
	States    []agent.State
	Tools     []string
	Repos     []string // as in [allow]
	Worktrees []string // real paths: a checkout's top folder, or a folder outside git
	PIDs      []int    // the agent's process, or an ancestor of it
	NativeIDs []string
}

// Select returns the agents that match, in their order. The result is never nil.
func (f Filter) Select(agents []agent.Agent) []agent.Agent {
	table := process.NewTable()
	selected := make([]agent.Agent, 0, len(agents))
	for _, a := range agents {
		if f.matches(a, table) {
			selected = append(selected, a)
		}
	}
	return selected
}

func (f Filter) matches(a agent.Agent, table *process.Table) bool {
	return anyOf(f.IDs, func(prefix string) bool { return HasID(a, prefix) }) &&
		anyOf(f.States, func(state agent.State) bool { return state == a.State }) &&
		anyOf(f.Tools, func(tool string) bool { return tool == a.Tool }) &&
		(len(f.Repos) == 0 || a.WorktreeUnknown || MatchRepo(f.Repos, a.Worktree.Repo)) &&
		anyOf(f.Worktrees, func(dir string) bool { return inWorktree(a, dir) }) &&
		anyOf(f.PIDs, func(pid int) bool { return runsUnder(a, pid, table) }) &&
		anyOf(f.NativeIDs, func(id string) bool { return a.KnownAs(id) || a.ID == agent.NewID(a.Tool, id) })
}

func anyOf[T any](values []T, matches func(T) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, matches)
}

// HasID reports whether a prefix selects an agent. A row's id can change when a better source
// appears, so the id that a table showed for a lower source still counts.
func HasID(a agent.Agent, prefix string) bool {
	return strings.HasPrefix(string(a.ID), prefix) || len(prefix) >= len(a.ID.Short()) &&
		slices.ContainsFunc(a.NativeIDs, func(id string) bool { return strings.HasPrefix(string(agent.NewID(a.Tool, id)), prefix) })
}

func inWorktree(a agent.Agent, dir string) bool {
	if a.WorktreeUnknown {
		return fileio.Within(dir, a.Dir) || fileio.Within(a.Dir, dir)
	}
	return a.Worktree.Path == dir || a.Worktree.Path == "" && a.Dir != "" && fileio.Within(dir, fileio.RealPath(a.Dir))
}

func runsUnder(a agent.Agent, pid int, table *process.Table) bool {
	for info := range table.Lineage(a.PID) {
		if info.PID == pid {
			return true
		}
	}
	return a.PID == pid
}

// CheckIDs reports a prefix that more than one of the agents has.
func (f Filter) CheckIDs(agents []agent.Agent) error {
	for _, prefix := range f.IDs {
		var ids []string
		for _, a := range (Filter{IDs: []string{prefix}}).Select(agents) {
			ids = append(ids, string(a.ID))
		}
		if slices.Sort(ids); len(slices.Compact(ids)) > 1 {
			return fmt.Errorf("the id %q could be %s or %s: give more of it", prefix, ids[0], ids[1])
		}
	}
	return nil
}
