package agent

import (
	"cmp"
	"slices"
	"sort"
)

// ByUrgency orders agents as every list shows them: those that need a person, unseen failures,
// other unseen results, and then the rest by state. Within each, the one that has been so longest is first.
func ByUrgency(a, b Agent) int { return CompareUrgency(&a, &b) }

// CompareUrgency is [ByUrgency] without the copies.
func CompareUrgency(a, b *Agent) int {
	if order := cmp.Or(cmp.Compare(a.urgency(), b.urgency()), a.Since.Compare(b.Since)); order != 0 {
		return order
	}
	if a.Host != b.Host {
		return cmp.Compare(a.Host, b.Host)
	}
	return cmp.Compare(a.ID, b.ID)
}

func (a *Agent) urgency() int {
	switch {
	case a.NeedsPerson():
		return -3
	case a.Unseen && a.Failed():
		return -2
	case a.Unseen:
		return -1
	}
	for rank, state := range States() {
		if a.State == state {
			return rank
		}
	}
	return len(States())
}

// Sorted returns the rows of all the lists as one new list, in order of urgency. Rows are large and a
// fleet has many, so it sorts pointers to them, each with the two values that nearly always decide.
func Sorted(lists ...[]Agent) []Agent {
	type entry struct {
		urgency int
		second  int64
		*Agent
	}
	var order []entry
	for _, agents := range lists {
		for i := range agents {
			order = append(order, entry{agents[i].urgency(), agents[i].Since.Unix(), &agents[i]})
		}
	}
	slices.SortFunc(order, func(a, b entry) int {
		if a.urgency != b.urgency || a.second != b.second {
			return cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(a.second, b.second))
		}
		return CompareUrgency(a.Agent, b.Agent)
	})
	sorted := make([]Agent, len(order))
	for i := range order {
		sorted[i] = *order[i].Agent
	}
	return sorted
}

// SortByUrgency sorts a list in place.
func SortByUrgency(agents []Agent) {
	sort.Slice(agents, func(i, j int) bool { return CompareUrgency(&agents[i], &agents[j]) < 0 })
}
