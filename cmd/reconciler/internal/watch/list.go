package watch

import (
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// list is the agents in their sections, and which of them is selected.
type list struct {
	agents   []agent.Agent          // before the query
	counts   []view.Count           // of agents
	words    func(*view.Row) string // what the query is looked for in
	query    string
	rows     []view.Row
	sections []view.Section
	at       int        // in rows
	top      slot       // the first line shown
	visible  []view.Row // the rows in the frame
}

func (l *list) set(agents []agent.Agent) {
	l.agents, l.counts = agents, view.Counts(agents)
	l.arrange()
}

func (l *list) search(query string) {
	l.query = query
	l.arrange()
}

// arrange keeps the selection on its agent, wherever that moves. If it is gone, the next row is selected.
func (l *list) arrange() {
	was, hadSelection := l.selection()
	l.rows = view.Rows(l.matching(l.agents, strings.Fields(strings.ToLower(l.query))))
	l.sections = view.Sections(l.rows)
	if hadSelection && !l.selectFirst(func(a *agent.Agent) bool { return a.ID == was.ID && a.Host == was.Host }) {
		l.selectFirst(func(a *agent.Agent) bool { return a.Host == was.Host && was.ContinuesAs(*a) })
	}
	l.move(0)
}

func (l *list) selectFirst(matches func(*agent.Agent) bool) (found bool) {
	i := slices.IndexFunc(l.rows, func(row view.Row) bool { return matches(row.Agent) })
	if i >= 0 {
		l.at = i
	}
	return i >= 0
}

// advance moves on from an agent that has been dealt with, to the next that waits or has an unseen result.
func (l *list) advance(from agent.Key) {
	if a, _ := l.selection(); a.Key() != from {
		return
	}
	for step := 1; step < len(l.rows); step++ {
		if i := (l.at + step) % len(l.rows); l.rows[i].NeedsPerson() || l.rows[i].Unseen {
			l.at = i
			return
		}
	}
}

func (l *list) move(by int) { l.at = max(0, min(l.at+by, len(l.rows)-1)) }

func (l *list) selection() (agent.Agent, bool) {
	if len(l.rows) == 0 {
		return agent.Agent{}, false
	}
	return *l.rows[l.at].Agent, true
}

func (l *list) matching(agents []agent.Agent, words []string) (matching []agent.Agent) {
	if len(words) == 0 {
		return agents
	}
	for _, a := range agents {
		if l.matches(a, words) {
			matching = append(matching, a)
		}
	}
	return matching
}

func (l *list) matches(a agent.Agent, words []string) bool {
	text := strings.ToLower(l.words(new(view.RowOf(&a))))
	return !slices.ContainsFunc(words, func(word string) bool {
		// Not within an id, where most short numbers occur by chance.
		return !strings.Contains(text, word) && (len(word) < 4 || !strings.HasPrefix(string(a.ID), word))
	})
}

// searchText has every word that the list can show of an agent.
func (m *model) searchText(r *view.Row) string {
	return strings.Join([]string{
		r.Label, r.Host, r.Tool, r.StateWithMarks(), string(r.State), string(r.Group), r.Worktree.Repo, repoText(r), r.Worktree.Branch,
		pullRequest(*r.Agent), folderName(*r.Agent), r.Where, r.Terminal.WindowName, m.noteCell(r, false).Text, m.peeks[r.Key()].Title,
	}, " ")
}
