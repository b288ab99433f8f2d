package reconcile

import (
	"cmp"
	"slices"
	"sync"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// row is an agent that is not yet related to the others.
type row struct {
	*group
	agent.Agent
}

// relate sets each agent's parent and counts its subagents.
func relate(table *process.Table, rows []*row) []agent.Agent {
	byID, byPID, servers := map[agent.ID]*row{}, map[int]*row{}, map[int]bool{}
	for _, r := range rows {
		byID[r.ID] = r
		for _, c := range r.members {
			if c.Role.InServer() {
				servers[c.live.PID] = true
			} else if c.Source.PerProcess {
				byPID[r.PID] = r
			}
		}
	}
	byName := sync.OnceValue(func() map[string][]*row { return indexByName(rows) })
	children := map[agent.ID]int{}
	var kept []*row
	for _, r := range rows {
		parent := cmp.Or(r.namedParent(byName), r.enclosingAgent(table, byPID, servers))
		if r.lead().Turn.PartOfParents && (byID[parent] == nil || byID[parent].State.AtRest()) {
			r.dropAll("its parent's turn is over")
			continue
		}
		if !r.isAncestorOf(parent, byID) {
			r.Parent = parent
			children[parent]++
		}
		kept = append(kept, r)
	}
	agents := make([]agent.Agent, len(kept))
	for i, r := range kept {
		agents[i] = r.Agent
		agents[i].Subagents = max(r.Subagents, children[r.ID])
	}
	return agents
}

// indexByName maps each id by which a source may name a parent to the rows that have it.
func indexByName(rows []*row) map[string][]*row {
	index := map[string][]*row{}
	for _, r := range rows {
		for _, name := range slices.Concat(r.NativeIDs, r.SessionIDs, []string{string(r.ID), r.ID.Short()}) {
			index[name] = append(index[name], r)
		}
	}
	return index
}

// namedParent finds the parent that a source named. It prefers an agent of the same tool.
func (r *row) namedParent(byName func() map[string][]*row) agent.ID {
	i := slices.IndexFunc(r.members, func(c *candidate) bool { return c.Parent != "" })
	if i < 0 {
		return ""
	}
	name := r.members[i].Parent
	named := byName()[name]
	if len(named) == 0 {
		return agent.NewID(r.Tool, name)
	}
	return named[max(0, slices.IndexFunc(named, func(other *row) bool { return other.Tool == r.Tool }))].ID
}

// enclosingAgent finds the agent whose shell tool started this one. An agent in a terminal of its
// own has no such parent, and the search stops at a server, since that is shared by many sessions.
func (r *row) enclosingAgent(table *process.Table, byPID map[int]*row, servers map[int]bool) agent.ID {
	if !r.has(ownsProcess) {
		return ""
	}
	for info := range table.Lineage(r.PID) {
		if outer := byPID[info.PID]; outer != nil && info.PID != r.PID && !differs(r.Terminal.TTY, info.TTY) {
			return outer.ID
		}
		if servers[info.PID] && info.PID != r.PID {
			break
		}
	}
	return ""
}

func differs(own, outer string) bool { return own != "" && own != outer }

// isAncestorOf keeps records that name each other as parent from making a cycle.
func (r *row) isAncestorOf(id agent.ID, byID map[agent.ID]*row) bool {
	for other := byID[id]; other != nil; other = byID[other.Parent] {
		if other == r {
			return true
		}
	}
	return false
}
