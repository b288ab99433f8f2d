package history

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"reconciler/reconcile/agent"
)

// Seconds is a length of time that JSON shows as a number of seconds.
type Seconds time.Duration

// MarshalJSON implements json.Marshaler.
func (s Seconds) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(time.Duration(s).Milliseconds())/1000, 'f', -1, 64), nil
}

// Times is how long agents worked, and how long they were blocked on a person.
type Times struct {
	Working Seconds `json:"working_secs"`
	Waiting Seconds `json:"waiting_secs"`
}

func (t *Times) add(status agent.Status, d time.Duration) {
	switch {
	case status.State == agent.Working:
		t.Working += Seconds(d)
	case status.NeedsPerson():
		t.Waiting += Seconds(d)
	}
}

// Total is the sum for one repository: its owner/name, or its folder if it has no origin. Agents
// outside git have one with no name.
type Total struct {
	Repo   string `json:"repo,omitempty"`
	Agents int    `json:"agents"`
	Times
	last agent.ID
}

// totals counts once the time in which a subagent and its parent were in the same state.
func totals(timelines []Timeline) []Total {
	spansOf := map[agent.ID][]Span{}
	for _, line := range timelines {
		spansOf[line.ID] = line.Spans
	}
	all, index := []Total{}, map[string]int{}
	for _, line := range timelines {
		for _, span := range line.Spans {
			name := span.worktree.RepoName()
			if _, ok := index[name]; !ok {
				index[name], all = len(all), append(all, Total{Repo: name})
			}
			total := &all[index[name]]
			if total.last != line.ID {
				total.Agents, total.last = total.Agents+1, line.ID
			}
			total.add(span.Status, span.excluding(spansOf[line.Parent]))
		}
	}
	slices.SortFunc(all, func(a, b Total) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Working, a.Working), cmp.Compare(a.Repo, b.Repo))
	})
	return all
}

// excluding returns the time in the span that the parent did not spend in the same state. The parent's
// spans are in order, so only those that overlap it are read.
func (s Span) excluding(parent []Span) time.Duration {
	d := s.End.Sub(s.Start)
	first := sort.Search(len(parent), func(i int) bool { return parent[i].End.After(s.Start) })
	for _, other := range parent[first:] {
		if !other.Start.Before(s.End) {
			break
		}
		if other.State == s.State && other.NeedsPerson() == s.NeedsPerson() {
			d -= s.overlap(other.Period)
		}
	}
	return max(d, 0)
}
