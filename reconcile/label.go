package reconcile

import (
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// Label gives each agent a label that selects it and no other. Where the bare label would not, the start
// of its id follows. tmux windows play no part, so that a label is the same whether or not tmux was asked.
func Label(lists ...[]agent.Agent) {
	var all []*agent.Agent
	for _, agents := range lists {
		for i := range agents {
			agents[i].Label = agents[i].BareLabel()
			all = append(all, &agents[i])
		}
	}
	for word, claimants := range claimantsOf(all) {
		owner := ownerOf(word, claimants, all)
		if owner != nil && len(claimants) == 1 {
			continue
		}
		sharing := make(map[agent.ID]int, len(claimants))
		for _, a := range claimants {
			sharing[a.ID[:min(len(a.ID), suffixDigits)]]++
		}
		for _, a := range claimants {
			if a == owner || !strings.EqualFold(a.Label, word) {
				continue
			}
			suffix := a.ID[:min(len(a.ID), suffixDigits)]
			if sharing[suffix] > 1 {
				suffix = agent.ID(a.ID.Short())
			}
			a.Label += "-" + string(suffix)
		}
	}
}

// claimantsOf returns, for each bare label in lower case, the agents that have it as a label or as a branch.
func claimantsOf(all []*agent.Agent) map[string][]*agent.Agent {
	claimants := make(map[string][]*agent.Agent, len(all))
	for _, a := range all {
		word := strings.ToLower(a.Label)
		claimants[word] = append(claimants[word], a)
	}
	for _, a := range all {
		branch := strings.ToLower(a.Worktree.Branch)
		if claimants[branch] != nil && !strings.EqualFold(branch, a.Label) {
			claimants[branch] = append(claimants[branch], a)
		}
	}
	return claimants
}

// ownerOf returns the one agent that a word selects, or nil.
func ownerOf(word string, claimants, all []*agent.Agent) *agent.Agent {
	shared := len(claimants) > 1
	if shared {
		running := slices.DeleteFunc(slices.Clone(claimants), func(a *agent.Agent) bool { return a.State == agent.Gone })
		claimants = withoutSubagents(running, word)
	}
	if len(claimants) != 1 {
		return nil
	}
	owner := claimants[0]
	// An owner that the word selects by its id no longer hides the subagents that share its branch.
	selectedByID := func(a *agent.Agent) bool { return (a != owner || shared) && hasIDPrefix(a, word) }
	if agent.IsIDPrefix(word) && slices.ContainsFunc(all, selectedByID) {
		return nil
	}
	return owner
}
