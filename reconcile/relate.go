package reconcile

import (
	"cmp"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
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
			if c.Hosted {
				servers[c.live.PID] = true
			} else if c.Source == agent.ProcessScan || c.Source == agent.ClaudeSession {
				byPID[r.PID] = r
			}
		}
	}
	children := map[agent.ID]int{}
	var kept []*row
	for _, r := range rows {
		parent := cmp.Or(r.namedParent(rows), r.enclosingAgent(table, byPID, servers))
		if r.lead().PartOfTurn && (byID[parent] == nil || byID[parent].State.AtRest()) {
			r.dismiss("its parent's turn is over")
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

// namedParent finds the parent that a source named: by any of its ids, and of the same tool first.
func (r *row) namedParent(rows []*row) agent.ID {
	var name string
	for _, o := range r.Seen {
		name = cmp.Or(name, o.Parent)
	}
	if name == "" {
		return ""
	}
	var otherTool agent.ID
	for _, other := range rows {
		named := other.has(func(c *candidate) bool { return c.NativeID == name || c.SessionID == name })
		switch {
		case named && other.Tool == r.Tool, name == string(other.ID), name == other.ID.Short():
			return other.ID
		case named:
			otherTool = cmp.Or(otherTool, other.ID)
		}
	}
	return cmp.Or(otherTool, agent.NewID(r.Tool, name))
}

// enclosingAgent finds the agent whose shell tool started this one, as with a nested `claude -p`.
// One in a terminal of its own is a person's session, whoever opened that terminal. Whoever
// started a server is not behind all that its sessions run.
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
