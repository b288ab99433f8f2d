package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// Criteria are a filter as a user or an MCP call gave it, before it is checked.
type Criteria struct {
	// Words are what [reconcile.Filter.IDs] takes: ids, names, labels, branches and tmux windows.
	Words                          []string
	States, Tools, Repos, Branches []string
	Worktrees, NativeIDs           []string
	PIDs                           []int
	// Arguments has the names that an MCP call uses for the flags. It is nil on the command line.
	Arguments map[string]string
}

// called is a flag's name as whoever gave it knows it.
func (c Criteria) called(flag string) string { return cmp.Or(c.Arguments[flag], "--"+flag) }

// Filter checks the criteria, and finds the checkout of each folder.
func (b *Backend) Filter(ctx context.Context, c Criteria) (reconcile.Filter, error) {
	filter := reconcile.Filter{IDs: c.Words, Tools: c.Tools, Repos: c.Repos, Branches: c.Branches, PIDs: c.PIDs, NativeIDs: c.NativeIDs}
	if err := cmp.Or(c.checkEmpty(), c.checkValues()); err != nil {
		return filter, err
	}
	for _, state := range c.States {
		filter.States = append(filter.States, agent.State(state))
	}
	for _, dir := range c.Worktrees {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return filter, fmt.Errorf("%s: the current folder is gone; give an absolute path (%w)", c.called("worktree"), err)
		}
		if checkout, err := b.Pass.Worktrees.Find(ctx, dir); err == nil {
			dir = checkout.Path
		}
		filter.Worktrees = append(filter.Worktrees, fileio.RealPath(dir))
	}
	return filter, nil
}

// checkEmpty keeps a script's unset variable from selecting every agent.
func (c Criteria) checkEmpty() error {
	for flag, values := range map[string][]string{
		"state": c.States, "tool": c.Tools, "repo": c.Repos, "branch": c.Branches, "worktree": c.Worktrees, "native-id": c.NativeIDs,
	} {
		if slices.Contains(values, "") {
			return invalidf("%s has an empty value", c.called(flag))
		}
	}
	return nil
}

func (c Criteria) checkValues() error {
	for _, word := range c.Words {
		switch {
		case strings.TrimSpace(word) != "" && agent.Printable(word) == word:
		case c.Arguments != nil:
			return invalidf("ids: %.80q is not an agent's name, its id or the start of one; list_agents gives them", word)
		default:
			return invalidf("%.80q is not an agent's name, its id or the start of one%s", word, nativeIDHint)
		}
	}
	for _, state := range c.States {
		if !slices.Contains(agent.States(), agent.State(state)) {
			return invalidf("%s: %q is not one of %s", c.called("state"), state, StateNames(agent.States()))
		}
	}
	for _, tool := range c.Tools {
		if err := agent.CheckTool(tool); err != nil {
			return invalidf("%s: %w", c.called("tool"), err)
		}
	}
	for _, repo := range c.Repos {
		if repo == "*" || !config.IsRepoPattern(repo) && !config.IsRepoPattern("owner/"+repo) {
			return invalidf("%s: %q is not NAME, OWNER/NAME or OWNER/*", c.called("repo"), repo)
		}
	}
	if len(c.PIDs) > 0 && slices.Min(c.PIDs) <= 0 {
		return invalidf("--pid: %d is not a process id", slices.Min(c.PIDs))
	}
	return nil
}

// StateNames lists states as JSON has them.
func StateNames(states []agent.State) string {
	var names []string
	for _, state := range states {
		names = append(names, string(state))
	}
	return strings.Join(names, ", ")
}
