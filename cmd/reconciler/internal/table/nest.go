package table

import (
	"strings"

	"reconciler/reconcile/agent"
)

// Nested is an agent at its depth under its parents.
type Nested struct {
	*agent.Agent
	Depth int
	// first is the most urgent of a parent and its subagents.
	first *agent.Agent
}

// Prefix returns what goes before a subagent's name.
func (n Nested) Prefix() string {
	if n.Depth == 0 {
		return ""
	}
	return strings.Repeat(" ", min(n.Depth, 4)-1) + "└ "
}

// Nest puts subagents under their parents, keeping the order otherwise. A parent and its subagents
// take the position of the first of them. The result points into agents.
func Nest(agents []agent.Agent) []Nested {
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
	nested, placed := make([]Nested, 0, len(agents)), make([]bool, len(agents))
	var first *agent.Agent
	var place func(i, depth int)
	place = func(i, depth int) {
		if placed[i] {
			return
		}
		placed[i] = true
		nested = append(nested, Nested{&agents[i], depth, first})
		for _, child := range children[agents[i].Key()] {
			place(child, depth+1)
		}
	}
	for top := range agents {
		if placed[top] {
			continue
		}
		first = &agents[top]
		for range 64 { // bounded, because another host's rows could make a cycle
			parent, listed := parents[top]
			if !listed {
				break
			}
			top = parent
		}
		place(top, 0)
	}
	return nested
}
