package agent

import (
	"cmp"
	"slices"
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

// SortByUrgency sorts a list in place. Rows are large, so it sorts small keys and then moves each row once.
func SortByUrgency(agents []Agent) {
	type key struct {
		urgency int
		second  int64
		from    int
	}
	keys := make([]key, len(agents))
	for i := range agents {
		keys[i] = key{agents[i].urgency(), agents[i].Since.Unix(), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if order := cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(a.second, b.second)); order != 0 {
			return order
		}
		return CompareUrgency(&agents[a.from], &agents[b.from])
	})
	for start := range keys {
		if keys[start].from == start {
			continue
		}
		first, to := agents[start], start
		for keys[to].from != start {
			next := keys[to].from
			agents[to], keys[to].from, to = agents[next], to, next
		}
		agents[to], keys[to].from = first, to
	}
}
