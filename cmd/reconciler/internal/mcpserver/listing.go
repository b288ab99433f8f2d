package mcpserver

import (
	"slices"

	"reconciler/cmd/reconciler/internal/await"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

type listing struct {
	Agents        []row            `json:"agents"`
	FailedSources []string         `json:"failed_sources,omitempty" jsonschema:"agents that only these sources know may be missing"`
	Hosts         []reconcile.Host `json:"hosts,omitempty" jsonschema:"the machines of the fleet; the agents of an unreachable one are unknown"`
	Quotas        []agent.Quota    `json:"quotas,omitempty" jsonschema:"how much of each account's rate limits is used"`
}

// row is an agent as `who --json` has it, and its relation to the caller.
type row struct {
	agent.Agent
	Self         bool `json:"self,omitempty" jsonschema:"this is you"`
	SameRepo     bool `json:"same_repo,omitempty" jsonschema:"another agent in your repository"`
	SameWorktree bool `json:"same_worktree,omitempty" jsonschema:"another agent that works on the very files that you do"`
}

func newListing(selected []agent.Agent, snapshot reconcile.Snapshot, caller await.Caller, home agent.Worktree) listing {
	callers := caller.Among(snapshot.Agents)
	var own []agent.Worktree
	for _, a := range snapshot.Agents {
		if callers[a.Key()] {
			own = append(own, a.Worktree)
		}
	}
	// An agent can move after it has started its servers, so its row is more accurate than our folder.
	if len(own) == 0 {
		own = append(own, home)
	}
	result := listing{Agents: make([]row, len(selected)), Hosts: slices.Clone(snapshot.Hosts), Quotas: snapshot.Quotas}
	for i := range result.Hosts {
		result.Hosts[i].Error = "" // text from another machine
	}
	for i, a := range selected {
		r, tree := row{Agent: a, Self: callers[a.Key()]}, a.Worktree
		if !r.Self {
			r.SameWorktree = tree.Path != "" && slices.ContainsFunc(own, func(w agent.Worktree) bool { return w.Path == tree.Path })
			r.SameRepo = r.SameWorktree || tree.Path != "" && slices.ContainsFunc(own, func(w agent.Worktree) bool { return w.RepoName() == tree.RepoName() })
		}
		result.Agents[i] = r
	}
	for _, failure := range snapshot.Errors {
		result.FailedSources = append(result.FailedSources, failure.Source)
	}
	result.FailedSources = slices.Compact(result.FailedSources)
	return result
}
