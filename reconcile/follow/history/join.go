package history

import (
	"cmp"
	"slices"

	"reconciler/reconcile/agent"
)

// Joined makes one line of each session that was resumed under a new id. renames maps its earlier ids
// to its latest, which need not be in the period.
func (r Report) Joined(renames map[agent.ID]agent.ID) Report {
	if len(renames) == 0 {
		return r
	}
	lines := slices.Clone(r.Agents)
	slices.SortStableFunc(lines, func(a, b Timeline) int { return a.Spans[0].Start.Compare(b.Spans[0].Start) })
	r.Agents = []Timeline{}
	index := map[agent.ID]int{}
	for _, line := range lines {
		// A terminal that has moved on to another session keeps its id, and runs on.
		if line.Gone {
			line.ID = cmp.Or(renames[line.ID], line.ID)
		}
		line.Parent = cmp.Or(renames[line.Parent], line.Parent)
		i, known := index[line.ID]
		if !known {
			index[line.ID], r.Agents = len(r.Agents), append(r.Agents, line)
			continue
		}
		earlier := r.Agents[i]
		line.Name, line.Ending = cmp.Or(line.Name, earlier.Name), cmp.Or(line.Ending, earlier.Ending)
		line.Spans, line.Turns = slices.Concat(earlier.Spans, line.Spans), earlier.Turns+line.Turns
		line.Times = Times{earlier.Working + line.Working, earlier.Waiting + line.Waiting}
		r.Agents[i] = line
	}
	slices.SortStableFunc(r.Agents, func(a, b Timeline) int { return cmp.Compare(a.Worktree.RepoName(), b.Worktree.RepoName()) })
	r.Repos = totals(r.Agents)
	return r
}
