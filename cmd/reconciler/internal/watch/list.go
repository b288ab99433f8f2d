package watch

import (
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/statusline"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// list is the agents in their sections, and which of them is selected. It is arranged host by host,
// so that a change on one host of a fleet does not visit the rows of the others.
type list struct {
	agents   reconcile.ByHost // before the query; only the hosts that have any
	tally    statusline.Tally // of agents
	title    func(agent.Agent) string
	query    string
	sorted   *reconcile.SortedList[table.Nested]
	rows     []*table.Nested
	sections []table.Section
	at       int             // in rows
	top      slot            // the first line shown
	visible  []*table.Nested // the rows in the frame
}

func newList(title func(agent.Agent) string) list {
	return list{agents: reconcile.ByHost{}, title: title, sorted: reconcile.NewSortedList(table.CompareNested)}
}

func isRemote(a *agent.Agent) bool { return a.Source == agent.Fleet.Name }

// hostOf returns an agent's key in a reconcile.ByHost.
func hostOf(a *agent.Agent) string {
	if isRemote(a) {
		return a.Host
	}
	return reconcile.Here
}

// set replaces the agents of some hosts.
func (l *list) set(changed reconcile.ByHost) {
	for host, agents := range changed {
		l.tally.Replace(l.agents[host], agents)
		if l.agents[host] = agents; len(agents) == 0 {
			delete(l.agents, host)
		}
	}
	l.arrange(changed)
}

func (l *list) search(query string) {
	l.query = query
	l.arrange(l.agents)
}

// arrange keeps the selection on its agent, wherever that moves. If it is gone, the next row is selected.
func (l *list) arrange(changed reconcile.ByHost) {
	was, hadSelection := l.selection()
	words := strings.Fields(strings.ToLower(l.query))
	nested := make(map[string][]table.Nested, len(changed))
	for host, agents := range changed {
		nested[host] = table.Nest(l.matching(agents, words))
	}
	l.sorted.Replace(nested)
	l.rows = l.sorted.Rows()
	l.sections = table.Sections(l.rows)
	if host := hostOf(&was); hadSelection && !l.selectOn(host, func(a *agent.Agent) bool { return a.ID == was.ID }) {
		l.selectOn(host, func(a *agent.Agent) bool { return was.ContinuesAs(*a) })
	}
	l.move(0)
}

// selectOn selects the first agent of a host that matches.
func (l *list) selectOn(host string, matches func(*agent.Agent) bool) (found bool) {
	rows := l.sorted.Of(host)
	for i := range rows {
		if matches(rows[i].Agent) {
			l.at = l.sorted.Index(&rows[i])
			return true
		}
	}
	return false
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
	text := strings.ToLower(strings.Join([]string{
		l.title(a), a.Host, a.Tool, table.AgentState(a), table.StateWord(a), a.Worktree.Repo, a.Worktree.Branch,
		pullRequest(a), folderName(a), a.Terminal.Label,
	}, " "))
	return !slices.ContainsFunc(words, func(word string) bool {
		// Not within an id, where most short numbers occur by chance.
		return !strings.Contains(text, word) && (len(word) < 4 || !strings.HasPrefix(string(a.ID), word))
	})
}
