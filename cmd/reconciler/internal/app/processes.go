package app

import (
	"context"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/enrich/sessions"
)

// cpuSample is how long `ps` watches the processes, to learn how busy they are.
const cpuSample = 60 * time.Millisecond

// Processes is `ps --json`.
type Processes struct {
	Version int               `json:"version"`
	Agents  []*proctree.Group `json:"agents"`
	// Servers are shared by the sessions of a tool, and are in no agent's figures.
	Servers   []*proctree.Group  `json:"servers"`
	Leftovers []proctree.Process `json:"leftovers"`
	// Ended are the leftovers by agent.
	Ended []*proctree.Group `json:"-"`
}

func (b *Backend) processTree(all reconcile.Snapshot) (*proctree.Tree, error) {
	stored, _ := b.sessions.All() // the snapshot reports a failure
	allow := reconcile.Allow(b.Config.Allow)
	stored = slices.DeleteFunc(slices.Clone(stored), func(s *sessions.Session) bool { return !allow.Admits(s.Dir, s.Worktree.Repo) })
	return proctree.Read(all, stored)
}

// Processes reads the processes of the agents that a filter selects, running or ended. all is a whole snapshot.
func (b *Backend) Processes(all reconcile.Snapshot, filter reconcile.Filter) (Processes, error) {
	tree, err := b.processTree(all)
	if err != nil {
		return Processes{}, err
	}
	if !filter.IsZero() {
		selected, err := b.SelectWithStored(all, filter)
		if err != nil {
			return Processes{}, err
		}
		isOther := func(g *proctree.Group) bool {
			return !slices.ContainsFunc(selected, func(a agent.Agent) bool { return a.ID == g.ID || g.ID == "" && a.Tool == g.Tool })
		}
		tree.Agents, tree.Servers, tree.Ended = slices.DeleteFunc(tree.Agents, isOther), slices.DeleteFunc(tree.Servers, isOther), slices.DeleteFunc(tree.Ended, isOther)
	}
	tree.Measure(cpuSample)
	return Processes{1, tree.Agents, tree.Servers, tree.Leftovers(), tree.Ended}, nil
}

// addResources is the enricher for [Query.Resources].
func (b *Backend) addResources(_ context.Context, s *reconcile.Snapshot) {
	if len(s.Agents) == 0 {
		return
	}
	tree, err := b.processTree(*s)
	if err != nil {
		return // the process scan reports it
	}
	tree.Measure(0)
	for i := range s.Agents {
		if g := tree.Of(s.Agents[i].ID); g != nil {
			s.Agents[i].MemoryBytes, s.Agents[i].Ports = g.MemoryBytes, g.Ports
		}
	}
}
