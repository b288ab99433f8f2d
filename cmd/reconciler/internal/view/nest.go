package view

import (
	"reconciler/reconcile/agent"
)

// Rows takes agents in order of urgency, and puts subagents under their parents. A parent and its
// subagents take the position and the group of the first of them. The result points into agents.
func Rows(agents []agent.Agent) []Row {
	// The maps hold indexes, and only of parents and subagents: a fleet has tens of thousands of rows, and they are large.
	children, parents := map[agent.Key][]int{}, map[int]int{}
	for i := range agents {
		if a := &agents[i]; a.Parent != "" {
			key := agent.Key{Host: a.Host, ID: a.Parent}
			children[key] = append(children[key], i)
		}
	}
	for i := range agents {
		for _, child := range children[agents[i].Key()] {
			parents[child] = i
		}
	}
	nested, placed := make([]Row, 0, len(agents)), make([]bool, len(agents))
	var group Group
	var place func(i, depth int)
	place = func(i, depth int) {
		if placed[i] {
			return
		}
		placed[i] = true
		row := RowOf(&agents[i])
		row.Depth, row.Group = depth, group
		nested = append(nested, row)
		for _, child := range children[agents[i].Key()] {
			place(child, depth+1)
		}
	}
	for top := range agents {
		if placed[top] {
			continue
		}
		group = groupOf(&agents[top])
		for range 64 { // bounded, because another host's rows could make a cycle
			parent, listed := parents[top]
			if !listed {
				break
			}
			top = parent
		}
		place(top, 0)
	}
	oneContextUnit(nested)
	return nested
}
