package jump

import (
	"slices"

	"reconciler/reconcile/agent"
)

// Pending returns the agents that wait for a person or have an unseen result, in the list's order.
func Pending(agents []agent.Agent) []agent.Agent {
	queue := slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !a.NeedsPerson() && !a.Unseen })
	slices.SortFunc(queue, agent.ByUrgency)
	return queue
}

// Finished returns the agents that have finished, the latest first.
func Finished(agents []agent.Agent) []agent.Agent {
	queue := slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !a.Finished || a.PartOfTurn })
	slices.SortStableFunc(queue, func(a, b agent.Agent) int { return b.Since.Compare(a.Since) })
	return queue
}
