package watch

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// list is the agents in their sections, and which of them is selected.
type list struct {
	listControls
	agents   []agent.Agent // before the query
	counts   []view.Count  // of agents
	rows     []view.Row
	sections []view.Section
	at       int        // in rows
	top      slot       // the first line shown
	visible  []view.Row // the rows in the frame
	// awaited is a new agent, to be selected once it is listed.
	awaited agent.ID
}

func (m *model) setAgents(agents []agent.Agent) {
	m.list.agents, m.list.counts = agents, view.Counts(agents)
	m.arrange()
}

// arrange keeps the selection on its agent, wherever that moves. If it is gone, the next row is selected.
func (m *model) arrange() {
	l := &m.list
	was, hadSelection := l.selection()
	l.rows = view.Rows(m.filteredAndSorted())
	l.sections = view.Sections(l.rows)
	if hadSelection && !l.selectFirst(func(a *agent.Agent) bool { return a.ID == was.ID && a.Host == was.Host }) {
		l.selectFirst(func(a *agent.Agent) bool { return a.Host == was.Host && was.ContinuesAs(*a) })
	}
	if l.awaited != "" && l.selectFirst(func(a *agent.Agent) bool { return a.ID == l.awaited }) {
		l.awaited = ""
	}
	l.move(0)
}

// dependsOnReadings reports whether what is read about an agent can change which rows are shown, or their order.
func (l *list) dependsOnReadings() bool {
	return l.query != "" || slices.Contains(keys("NOTE CHANGES MEMORY PORTS ABOUT"), l.sortBy)
}

// filteredAndSorted sorts within each group, so that those who need a person stay on top.
func (m *model) filteredAndSorted() []agent.Agent {
	l := &m.list
	if l.query == "" && l.sortBy == "" {
		return l.agents
	}
	columns, words := m.columns(math.MaxInt), l.words()
	rows := slices.DeleteFunc(view.Rows(l.agents), func(r view.Row) bool { return !m.matches(&r, columns, words) })
	for i := range rows { // without the rest of its family, a row is in its own group
		rows[i].Group, rows[i].Depth = view.RowOf(rows[i].Agent).Group, 0
	}
	groups, order := []view.Group{view.NeedsYou, view.Unseen, view.Others}, orderOf(&l.listControls, columns)
	slices.SortStableFunc(rows, func(a, b view.Row) int {
		byGroup := cmp.Compare(slices.Index(groups, a.Group), slices.Index(groups, b.Group))
		if byGroup != 0 || order == nil {
			return byGroup
		}
		return order(&a, &b)
	})
	agents := make([]agent.Agent, len(rows))
	for i := range rows {
		agents[i] = *rows[i].Agent
	}
	return agents
}

// matches looks in every cell that a row can have, and in the line under it.
func (m *model) matches(r *view.Row, columns []column[view.Row], words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := []string{r.Word, r.Marks(), string(r.State), string(r.Group), r.Worktree.Repo, baseName(r.Folder()), r.Pull.Text, r.Terminal.WindowName}
	if r.NeedsPerson() {
		for _, cell := range m.detailLine(r, false) {
			texts = append(texts, cell.Text)
		}
	}
	// Not within an id, where most short numbers occur by chance.
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(word) >= 4 && strings.HasPrefix(string(r.ID), word) })
	return rowHas(words, columns, r, texts...)
}

// followed returns the agents to read about: those in sight, or all of this machine if their cells decide which those are.
func (m *model) followed() (agents []*agent.Agent) {
	if m.list.dependsOnReadings() && m.tab == agentsIndex {
		for i := range m.list.agents {
			if !view.IsRemote(&m.list.agents[i]) {
				agents = append(agents, &m.list.agents[i])
			}
		}
		return agents
	}
	for _, row := range m.list.visible {
		agents = append(agents, row.Agent)
	}
	return agents
}

func identifyAgent(r *view.Row) identity {
	return identity{r.Host + "/" + string(r.ID), fmt.Sprint(r.Status, r.Since.UnixMilli())}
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
