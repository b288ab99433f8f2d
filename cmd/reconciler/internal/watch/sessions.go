package watch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/transcript"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/search"
)

// sessionsTab lists the recent sessions of every tool, or those that a search finds.
type sessionsTab struct {
	sheet[session]
	typed  string
	sought search.Query
	result searchMsg
	ending endingMsg
}

// session is a row of the tab.
type session struct {
	app.Found
	state table.Cell
	lost  bool
}

func newSessionsTab() *sessionsTab {
	t := &sessionsTab{}
	t.identify = func(s *session) identity { return identity{string(s.ID), s.state.Text} }
	return t
}

// sessions gives each the state that it has now, and puts the lost ones first. Without a search it adds those
// that run, are lost or were stopped, and were not among the newest.
func (t *sessionsTab) sessions(m *model) (all []session) {
	current := map[agent.ID]session{}
	note := func(a agent.Agent, state table.Cell, lost bool) {
		current[a.ID] = session{app.Found{ID: a.ID, Label: a.Label, Tool: a.Tool, UpdatedAt: a.Since, Agent: a}, state, lost}
	}
	for _, a := range t.result.stopped {
		note(a, table.Cell{Text: "stopped"}, false)
	}
	for _, a := range m.latest.local {
		if b := view.BadgeOf(&a); a.State != agent.Gone || a.Died {
			note(a, table.Cell{Text: b.Word, Style: table.ToneStyle(b.Tone)}, false)
		}
	}
	for _, a := range m.latest.Lost {
		note(a, table.Cell{Text: "lost", Style: table.Alert}, true)
	}
	for _, found := range t.result.found {
		s, known := current[found.ID]
		delete(current, found.ID)
		if known {
			found.Agent, found.Label = s.Agent, s.Label
		} else {
			s.state, found.Agent.Status = faint("ended"), agent.Status{State: agent.Gone}
		}
		s.Found = found
		all = append(all, s)
	}
	for _, s := range current {
		if t.typed == "" && s.Agent.SessionID() != "" && !s.Agent.PartOfTurn && len(m.Query.Filter.Places().Select([]agent.Agent{s.Agent})) > 0 {
			all = append(all, s)
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortFunc(all, func(a, b session) int {
		return cmp.Or(rank[a.lost]-rank[b.lost], b.UpdatedAt.Compare(a.UpdatedAt), cmp.Compare(a.ID, b.ID))
	})
	return all
}

func (t *sessionsTab) title() string {
	count := table.Count(len(t.result.found), "session")
	switch {
	case !t.result.done:
		count += " so far"
	case len(t.result.found) == app.MaxFound:
		count = "the newest " + count
	}
	return joinWords(" · ", "Search", t.typed, count)
}

func (t *sessionsTab) draw(m *model, y, height int) (above []line) {
	empty := "No session is on record. N starts an agent."
	if t.typed != "" {
		above, empty = []line{rule(t.title(), m.width)}, "No session matches. Esc lists the recent ones."
	}
	if !t.result.done {
		empty = "Reading…"
	}
	for _, failure := range t.result.failures[:min(len(t.result.failures), 2)] {
		above = append(above, line{{Text: " ! not searched: " + failure, Style: table.Red}})
	}
	how := layout[session]{
		columns: t.columns(m),
		limits: slices.Concat([]table.ColumnLimit{cutTo("NAME", 26), cutTo("BRANCH", 22), cutTo("REPO", 16)}, without("FOLDER", "ID"),
			[]table.ColumnLimit{cutTo("NAME", 16), cutTo("BRANCH", 14)}, without("REPO", "TOOL", "BRANCH", "AGO", "STATE")),
		details: func(s *session) (string, []line) { return s.Label, t.details(m, s) },
	}
	return append(above, t.drawRows(m, t.sessions(m), how, empty, y+len(above), height-len(above))...)
}

func (t *sessionsTab) columns(m *model) []column[session] {
	return []column[session]{
		textColumn("NAME", table.Plain, func(s *session) string { return s.Label }),
		textColumn("TOOL", table.Faint, func(s *session) string { return s.Tool }),
		{title: "STATE", cell: func(s *session) table.Cell { return s.state }},
		figureColumn("AGO", func(s *session) string { return table.Age(s.UpdatedAt, m.now) }, func(s *session) float64 { return m.now.Sub(s.UpdatedAt).Seconds() }),
		textColumn("REPO", table.Plain, func(s *session) string { return baseName(s.Agent.Worktree.RepoName()) }),
		textColumn("BRANCH", table.Plain, func(s *session) string { return s.Agent.Worktree.Branch }),
		textColumn("ID", table.Faint, func(s *session) string { return s.ID.Short() }),
		textColumn("FOLDER", table.Faint, func(s *session) string { return when(t.typed == "", m.Screen.Path(s.Agent.Folder())) }),
		{title: "MATCH", rest: true, cell: func(s *session) table.Cell {
			if len(s.Matches) == 0 {
				return table.Cell{}
			}
			return faint(view.OneLine(s.Matches[len(s.Matches)-1].Text))
		}},
	}
}

// details has the lines that a search found, or else how the conversation ends.
func (t *sessionsTab) details(m *model, s *session) []line {
	facts := fact("folder", table.Cell{Text: truncateLeft(m.Screen.Path(s.Agent.Folder()), m.width-labelWidth-1)}, m.width)
	switch {
	case len(s.Matches) > 0:
		return stack(facts, withMargin(transcript.Found(&s.Found, t.sought.Text, m.width-2)[1:], table.Cell{}))
	case t.ending.id != s.ID:
		return facts
	case t.ending.Hidden:
		return stack(facts, paragraph(textIsHidden, table.Faint, m.width))
	}
	const mostLines = 8
	var said [][]line
	for _, role := range []conversation.Role{conversation.User, conversation.Assistant} {
		for _, message := range slices.Backward(t.ending.Messages) {
			if message.Role == role && strings.TrimSpace(message.Text) != "" {
				lines := transcript.Layout{Tool: s.Tool, Width: max(min(m.width-2, 120), 1)}.Message(&message, nil)
				said = append(said, withMargin(lines[:min(len(lines), mostLines)], table.Cell{Text: " "}))
				break
			}
		}
	}
	return stack(facts, stack(said...))
}

// endingMsg is the last turn of a session.
type endingMsg struct {
	tab *sessionsTab
	id  agent.ID
	app.Log
}

func (msg endingMsg) apply(*model) {
	msg.tab.ending = msg
}

func (t *sessionsTab) polls(m *model) []poll {
	s := t.selection()
	if s == nil || len(s.Matches) > 0 {
		return t.searchPolls(m)
	}
	type endingKey struct{ moment }
	a := s.Agent
	return append(t.searchPolls(m), poll{endingKey{momentOf(a)}, func(ctx context.Context) tea.Msg {
		log, _ := m.Backend.Log(ctx, a, conversation.Range{Messages: messagesPerRead}) // opening it says why it cannot be read
		return endingMsg{t, a.ID, log}
	}, pace{delay: 30 * time.Millisecond, reads: 1}})
}

func (t *sessionsTab) folder() string {
	if s := t.selection(); s != nil {
		return cmp.Or(s.Agent.Worktree.RepoDir, s.Agent.Worktree.Path)
	}
	return ""
}

func (t *sessionsTab) bindings(m *model) []binding {
	common := append([]binding{{keys: keys("f"), section: lookSection, help: "search what was said", hint: "search", run: do(func() { t.askToSearch(m) })}}, t.sheetBindings(m)...)
	if t.typed != "" && !t.isSet() {
		common = slices.Insert(common, 1, binding{keys: keys("esc"), section: moveSection, help: "end the search", hint: "recent", run: do(func() { t.searchFor("", search.Query{}) })})
	}
	s := t.selection()
	if s == nil {
		return common
	}
	var rows, stoppable []view.Row
	for _, chosen := range t.chosen() {
		row := view.RowOf(&chosen.Agent)
		rows = append(rows, row)
		if chosen.lost || row.State != agent.Gone {
			stoppable = append(stoppable, row)
		}
	}
	toResume, cannotResume := m.takers(app.Resume, rows)
	toStop, cannotStop := m.takers(app.Stop, stoppable)
	if len(stoppable) == 0 && len(rows) > 0 {
		cannotStop = "It has ended."
	}
	ended := s.Agent.State == agent.Gone
	return append([]binding{
		{keys: keys("enter c"), section: lookSection, help: "read the conversation", hint: "read", run: do(func() { m.openConversation(s.Agent) })},
		{keys: keys("O"), help: "resume", hint: when(ended || cannotResume == "", "resume"), whyNot: cannotResume, run: func(keyPress) tea.Cmd {
			if len(t.marks) == 0 {
				return m.resume(toResume, false)
			}
			m.askToResume(toResume)
			return nil
		}},
		{keys: keys("X"), help: "stop, or give up a lost one", hint: when(cannotStop == "", "stop"), whyNot: cannotStop, run: func(keyPress) tea.Cmd { return m.askToStop(toStop...) }},
		{keys: keys("D"), section: lookSection, help: "review its changes", hint: when(s.Agent.Worktree.Path != "", "review"), run: do(func() { m.openChanges(s.Agent) })},
		{keys: keys("a"), section: lookSection, help: "show it in Agents", hint: when(!ended, "agent"), whyNot: when(ended, "It has ended."), run: do(func() { m.showAgent(s.ID) })},
	}, common...)
}
