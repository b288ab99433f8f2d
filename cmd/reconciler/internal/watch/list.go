package watch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// list is the agents in their groups, and which of them is selected.
type list struct {
	agents []agent.Agent
	query  string
	groups []group
	flat   []*table.Nested // every group's rows, in order
	at     int             // in flat
	top    int             // the first line shown
}

// group is one repository's agents, or those of all repositories that need a person.
type group struct {
	name   string
	urgent bool
	rows   []*table.Nested
}

func (l *list) set(agents []agent.Agent) {
	l.agents = agents
	l.arrange()
}

func (l *list) search(query string) {
	l.query = query
	l.arrange()
}

// arrange keeps the selection on its agent, wherever that moves. If it is gone, the next row is selected.
func (l *list) arrange() {
	was, hadSelection := l.selection()
	agents := l.agents
	if words := strings.Fields(strings.ToLower(l.query)); len(words) > 0 {
		agents = slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !matches(a, words) })
	}
	l.groups = groupAgents(agents)
	l.flat = l.flat[:0]
	for _, g := range l.groups {
		l.flat = append(l.flat, g.rows...)
	}
	if hadSelection {
		i := slices.IndexFunc(l.flat, func(row *table.Nested) bool { return row.Key() == was.Key() })
		if i < 0 {
			i = slices.IndexFunc(l.flat, func(row *table.Nested) bool { return was.ContinuesAs(row.Agent) })
		}
		if i >= 0 {
			l.at = i
		}
	}
	l.move(0)
}

func (l *list) move(by int) { l.at = max(0, min(l.at+by, len(l.flat)-1)) }

func (l *list) selection() (agent.Agent, bool) {
	if len(l.flat) == 0 {
		return agent.Agent{}, false
	}
	return l.flat[l.at].Agent, true
}

func matches(a agent.Agent, words []string) bool {
	text := strings.ToLower(strings.Join([]string{
		a.Host, a.Tool, table.StateText(a.Status), a.Worktree.Repo, a.Worktree.Branch, pullRequest(a), folderName(a),
	}, " "))
	return !slices.ContainsFunc(words, func(word string) bool {
		// Not within an id, where most short numbers occur by chance.
		return !strings.Contains(text, word) && (len(word) < 4 || !strings.HasPrefix(string(a.ID), word))
	})
}

// groupAgents puts those that need a person in a group of their own, so that a long repository
// cannot push another's off the screen. Subagents stay with their parent.
func groupAgents(agents []agent.Agent) (groups []group) {
	urgent, byName := group{name: "Needs you", urgent: true}, map[string][]*table.Nested{}
	rows := table.Nest(agents)
	nested := make([]*table.Nested, len(rows)) // rows are large, and a fleet has many
	for i := range rows {
		nested[i] = &rows[i]
	}
	for len(nested) > 0 {
		size := 1
		for size < len(nested) && nested[size].Depth > 0 {
			size++
		}
		family, head := nested[:size], nested[0]
		nested = nested[size:]
		if slices.ContainsFunc(family, (*table.Nested).NeedsPerson) {
			urgent.rows = append(urgent.rows, family...)
		} else {
			name := cmp.Or(head.Worktree.Repo, head.Worktree.Path)
			byName[name] = append(byName[name], family...)
		}
	}
	if len(urgent.rows) > 0 {
		groups = append(groups, urgent)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if name != "" {
			groups = append(groups, group{name: name, rows: byName[name]})
		}
	}
	if rows := byName[""]; rows != nil {
		groups = append(groups, group{name: "No repository", rows: rows})
	}
	return groups
}
