package watch

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// commentSet has the comments on one checkout that are not yet sent. They are prose, so they are kept in memory only.
type commentSet struct {
	all []app.Comment
	// deleted is what the last deletion took.
	deleted []app.Comment
	// edits counts the changes to all, apart from the keys of a comment that is being typed.
	edits   int
	review  reviewMsg
	sending bool
}

// reviewMsg is the backend's review of a set, as that was after some edits.
type reviewMsg struct {
	app.Review
	set   *commentSet
	edits int
}

func (m *model) commentsOn(a agent.Agent) *commentSet {
	if m.comments[a.Worktree.Path] == nil {
		m.comments[a.Worktree.Path] = &commentSet{}
	}
	return m.comments[a.Worktree.Path]
}

func (s *commentSet) index(id string) int {
	return slices.IndexFunc(s.all, func(comment app.Comment) bool { return comment.ID == id })
}

// in returns the comments on the present lines of a file.
func (s *commentSet) in(file string) []app.Comment {
	return slices.DeleteFunc(slices.Clone(s.all), func(comment app.Comment) bool { return comment.Path != file || comment.Outdated })
}

// at returns the comment under a diff's cursor, or nil.
func (s *commentSet) at(v *diffView) *app.Comment {
	for _, comment := range s.in(v.Path) {
		if len(v.Lines) > 0 && isOn(comment, v.Lines[v.at]) {
			return &comment
		}
	}
	return nil
}

// remove takes out the comments that still have the text of those given.
func (s *commentSet) remove(comments []app.Comment) {
	s.all = slices.DeleteFunc(s.all, func(kept app.Comment) bool {
		return slices.ContainsFunc(comments, func(c app.Comment) bool { return c.ID == kept.ID && c.Text == kept.Text })
	})
	s.edits++
}

// reviewPolls find the comments' lines again, and make their prompt, whenever they or the files have changed.
func (p *changesPanel) reviewPolls(m *model) []poll {
	type reviewKey struct {
		panel           *changesPanel
		edits, readings int
		moment
	}
	s, a := p.comments, p.agent
	if len(s.all) == 0 {
		return nil
	}
	comments, edits := slices.Clone(s.all), s.edits
	return []poll{{reviewKey{p, edits, p.readings, momentOf(a)}, func(ctx context.Context) tea.Msg {
		return reviewMsg{m.Backend.Review(ctx, a, comments), s, edits}
	}, pace{reads: 1}}}
}

func (msg reviewMsg) apply(*model) {
	s := msg.set
	s.review = msg
	for _, moved := range msg.Comments {
		i := s.index(moved.ID)
		if i >= 0 {
			moved.Text = s.all[i].Text
			s.all[i] = moved
		}
	}
	slices.SortStableFunc(s.all, func(a, b app.Comment) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
}

// editComment asks for a comment's text, which Enter and Esc both keep. A comment without an id is new.
func (m *model) editComment(s *commentSet, comment app.Comment) {
	if comment.ID == "" {
		s.edits++
		comment.ID = strconv.Itoa(s.edits)
		s.all = append(s.all, comment)
	}
	store := func(text string) {
		if s.index(comment.ID) < 0 { // It was on its way to the agent, and has arrived.
			s.all = append(s.all, comment)
		}
		s.all[s.index(comment.ID)].Text = text
	}
	finish := func(text string) {
		store(text)
		s.all = slices.DeleteFunc(s.all, func(c app.Comment) bool { return strings.TrimSpace(c.Text) == "" })
		s.edits++
	}
	m.ask(field{
		label: truncateLeft(path.Base(placeOf(comment)), max(m.width/3, 12)) + ": ", initial: comment.Text, multiline: true,
		hints: []string{"enter keep", "ctrl+j new line"}, changed: store, cancelled: finish,
		submit: func(text string) (tea.Cmd, error) {
			finish(text)
			return nil, nil
		},
	})
}

func (m *model) deleteComments(s *commentSet, comments ...app.Comment) {
	s.deleted = slices.Clone(comments)
	s.remove(s.deleted)
	m.say("Deleted " + table.Count(len(s.deleted), "comment") + ". u undoes that.")
}

func (s *commentSet) sendHint() string {
	return when(len(s.all) > 0, "send "+table.Count(len(s.all), "comment"))
}

func (s *commentSet) undoBinding() binding {
	return binding{keys: keys("u"), help: "undo the last deletion", whyNot: when(len(s.deleted) == 0, "No comment has been deleted."), run: do(func() {
		s.all, s.deleted = append(s.all, s.deleted...), nil
		s.edits++
	})}
}

func placeOf(comment app.Comment) string { return fmt.Sprintf("%s:%d", comment.Path, comment.Line) }

// commentLines draws a comment's text. Of a very long one, it draws the start.
func commentLines(comment app.Comment, indent, width int) (lines []line) {
	const most = 2000
	text := comment.Text
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	for _, part := range wrap(text, width-indent-4) {
		lines = append(lines, line{gutter(false), {Text: pad("", indent) + "┃ ", Style: table.Alert}, {Text: part, Style: bold}})
	}
	return lines
}

// quit ends the program. If that would lose comments, it asks first.
func (m *model) quit() tea.Cmd {
	unsent := 0
	for _, s := range m.comments {
		unsent += len(s.all)
	}
	asked, _ := m.front().(*dialog)
	if unsent == 0 || asked != nil && asked.verb == "quit" {
		return tea.Quit
	}
	if m.input != nil {
		m.pressInInput(tea.KeyPressMsg{Code: tea.KeyEscape})
		return nil
	}
	d := &dialog{title: "Quit?", verb: "quit"}
	d.show(func(width int) []line {
		return paragraph("You would lose "+table.Count(unsent, "comment")+" that you have not sent.", table.Plain, width)
	}, func() tea.Cmd { return tea.Quit })
	m.open(d)
	return nil
}
