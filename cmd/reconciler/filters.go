package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// filterFlags are the flags that select agents. They mean the same in every command.
type filterFlags struct {
	states, tools, repos []string
	worktrees, nativeIDs []string
	pids                 []int
	given                func(name string) bool
	// arguments holds the names that an MCP call has for the flags. It is nil on the command line.
	arguments map[string]string
}

// called is a flag's name as whoever gave it knows it.
func (f *filterFlags) called(flag string) string { return cmp.Or(f.arguments[flag], "--"+flag) }

func addFilterFlags(flags *pflag.FlagSet) *filterFlags {
	f := &filterFlags{given: flags.Changed}
	flags.StringSliceVar(&f.states, "state", nil, "only agents in this `STATE`: "+joinStates(agent.States()))
	flags.StringSliceVar(&f.tools, "tool", nil, "only this `TOOL`")
	flags.StringSliceVar(&f.repos, "repo", nil, "only this repository: `OWNER/NAME`, NAME or OWNER/*")
	flags.StringArrayVar(&f.worktrees, "worktree", nil, "only the worktree that holds `DIR`")
	flags.IntSliceVar(&f.pids, "pid", nil, "only this `PID` and its descendants")
	flags.StringArrayVar(&f.nativeIDs, "native-id", nil, "only the agent that its tool calls `ID`")
	return f
}

// filter checks the flags, and adds the ids and names that came as arguments.
func (f *filterFlags) filter(ctx context.Context, worktrees *worktree.Resolver, ids []string) (reconcile.Filter, error) {
	filter := reconcile.Filter{Tools: f.tools, Repos: f.repos, PIDs: f.pids, NativeIDs: f.nativeIDs}
	// A script's unset variable must not select every agent.
	for name, values := range map[string][]string{"state": f.states, "tool": f.tools, "repo": f.repos, "worktree": f.worktrees, "native-id": f.nativeIDs} {
		if slices.Contains(values, "") || len(values) == 0 && f.given != nil && f.given(name) {
			return filter, usagef("%s has an empty value", f.called(name))
		}
	}
	for _, id := range ids {
		if agent.CheckName(id) != nil {
			if f.arguments != nil {
				return filter, usagef("ids: %.80q is not an agent's name, its id or the start of one; list_agents gives them", id)
			}
			return filter, usagef("%.80q is not an agent's name, its id or the start of one%s", id, nativeIDHint)
		}
		filter.IDs = append(filter.IDs, id)
	}
	for _, state := range f.states {
		if !slices.Contains(agent.States(), agent.State(state)) {
			return filter, usagef("%s: %q is not one of %s", f.called("state"), state, joinStates(agent.States()))
		}
		filter.States = append(filter.States, agent.State(state))
	}
	for _, tool := range f.tools {
		if err := agent.CheckTool(tool); err != nil {
			return filter, usagef("%s: %w", f.called("tool"), err)
		}
	}
	if i := slices.IndexFunc(f.repos, func(repo string) bool {
		return !config.IsRepoPattern(repo) && !config.IsRepoPattern("owner/"+repo) || repo == "*"
	}); i >= 0 {
		return filter, usagef("%s: %q is not NAME, OWNER/NAME or OWNER/*", f.called("repo"), f.repos[i])
	}
	if len(f.pids) > 0 && slices.Min(f.pids) <= 0 {
		return filter, usagef("--pid: %d is not a process id", slices.Min(f.pids))
	}
	for _, dir := range f.worktrees {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return filter, fmt.Errorf("%s: the current folder is gone; give an absolute path (%w)", f.called("worktree"), err)
		}
		if checkout, err := worktrees.Find(ctx, dir); err == nil {
			dir = checkout.Path
		}
		filter.Worktrees = append(filter.Worktrees, fileio.RealPath(dir))
	}
	return filter, nil
}

func joinStates(states []agent.State) string {
	words := make([]string, len(states))
	for i, state := range states {
		words[i] = string(state)
	}
	return strings.Join(words, ", ")
}
