package watch

import (
	"cmp"
	"context"

	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// changesPanel has an agent's files, comments and commits in a list, and the diff of what is selected there.
type changesPanel struct {
	agent   agent.Agent
	changes app.Changes
	// readings counts the different results so far.
	readings int
	failure  string

	list     changesList
	diffs    map[string]*diffView // by path
	comments *commentSet
	// inDiff means that the keys move in the diff, and not in the list.
	inDiff bool
	// reached is the item that the diff has last been moved to, and diffBox where the latest frame has the diff.
	reached itemKey
	diffBox box
}

type changesMsg struct {
	panel   *changesPanel
	changes app.Changes
	failure string
}

func (m *model) openChanges(a agent.Agent) {
	m.open(&changesPanel{agent: a, diffs: map[string]*diffView{}, comments: m.commentsOn(a)})
}

func (msg changesMsg) apply(*model) {
	p := msg.panel
	p.failure = msg.failure
	if msg.failure == "" {
		p.changes = msg.changes
		p.readings++
	}
}

func failureOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// followAgent keeps the panel's agent current, through a change of its id and to its end.
func (p *changesPanel) followAgent(m *model) {
	key := p.agent.Key()
	if renamed, ok := m.latest.Renamed[key]; ok {
		key = renamed
	}
	now, err := m.listed(key)
	if err != nil {
		p.agent.Status, p.agent.Unseen = agent.Status{State: agent.Gone}, false
		return
	}
	p.agent = now
	if len(p.comments.all) == 0 { // It may have moved to another checkout.
		p.comments = m.commentsOn(now)
	}
}

func (p *changesPanel) polls(m *model) []poll {
	type changesKey struct {
		panel *changesPanel
		moment
		visit time.Time
	}
	p.followAgent(m)
	a, rate := p.agent, pace{shortest: 3 * time.Second, longest: checkoutRefresh, reads: checkoutReads}
	if a.State == agent.Working {
		rate.reads = 0
	}
	changes := poll{changesKey{p, momentOf(a), m.git.visit}, func(ctx context.Context) tea.Msg {
		changes, err := m.Backend.Changes(ctx, a)
		return changesMsg{p, changes, failureOf(err)}
	}, rate}
	return slices.Concat([]poll{changes}, p.diffPolls(m), p.reviewPolls(m))
}

// shownDiff returns the diff of the selected file or comment, and nil for anything else.
func (p *changesPanel) shownDiff() (*diffView, app.ChangedFile) {
	item := p.selection()
	i := slices.IndexFunc(p.changes.Files, func(file app.ChangedFile) bool { return file.Path == item.path() })
	if i < 0 || item.comment != nil && item.comment.Outdated {
		return nil, app.ChangedFile{}
	}
	file := p.changes.Files[i]
	if p.diffs[file.Path] == nil {
		p.diffs[file.Path] = &diffView{}
	}
	return p.diffs[file.Path], file
}

// changesSplitWidth is the narrowest screen that has the diff beside the list.
const changesSplitWidth = 110

func (p *changesPanel) draw(m *model, y, height int) []line {
	p.followAgent(m)
	above := []line{p.title(m.width)}
	if p.failure != "" {
		above = append(above, paragraph(p.failure+when(p.readings > 0, "\nWhat is shown is from before."), table.Red, m.width)...)
	}
	y, height = y+len(above), height-len(above)
	if len(p.items()) == 0 || height < 2 {
		return above
	}
	diff, _ := p.shownDiff()
	p.inDiff = p.inDiff && diff != nil
	switch {
	case m.width >= changesSplitWidth:
		width := min(m.width/3, 56)
		return append(above, beside(p.drawList(m, y, width, height), p.drawDetail(m, width+1, y, height), width, height)...)
	case p.inDiff:
		return append(above, p.drawDetail(m, 0, y, height)...)
	}
	list := p.drawList(m, y, m.width, max(height/2, min(height, 6)))
	return slices.Concat(above, list, p.drawDetail(m, 0, y+len(list), height-len(list)))
}

func (p *changesPanel) title(width int) line {
	row, summary := view.RowOf(&p.agent), p.changes.Summary
	if p.readings == 0 {
		summary = when(p.failure == "", "Reading…")
	}
	label, _ := cut(row.Label, max(width/4, 12))
	title := line{{Text: " " + label, Style: bold}, {Text: " " + row.Text, Style: table.ToneStyle(row.Tone)}, {Text: "  " + summary}}
	return append(title, lineCounts(p.changes.Added, p.changes.Removed)...)
}

// drawDetail shows the selection from column x to the screen's edge.
func (p *changesPanel) drawDetail(m *model, x, y, height int) []line {
	item, width := p.selection(), m.width-x
	diff, file := p.shownDiff()
	switch {
	case height < 2:
		return nil
	case diff != nil:
		if item.key != p.reached && (item.comment == nil || diff.goToComment(*item.comment)) {
			p.reached = item.key
		}
		p.diffBox = box{x, y, width, height}
		return p.drawDiff(m, diff, file, p.diffBox)
	case item.comment != nil:
		heading := []line{rule(truncateLeft(placeOf(*item.comment), width-4), width)}
		quote := hanging(faint(" > "), faint(item.comment.Quote), width)
		return slices.Concat(heading, paragraph("This line has changed. The comment is sent with the line as it was.", table.Alert, width), quote, commentLines(*item.comment, 1, width))
	case item.commit != nil:
		commit := item.commit
		by := commit.Author + ", " + commit.Time.Local().Format("2006-01-02 15:04")
		return slices.Concat([]line{rule("Commit "+commit.ID, width)}, paragraph(commit.Subject, bold, width), paragraph(by, table.Faint, width))
	}
	return nil
}

func (p *changesPanel) move(m *model, by int) {
	diff, _ := p.shownDiff()
	switch {
	case m.input != nil: // The line of the comment that is being typed stays in sight.
	case p.inDiff && diff != nil:
		diff.move(by)
	default:
		p.list.choose(p.items(), p.list.at+by)
	}
}

// wheel scrolls the diff or moves in the list, whichever is under the pointer.
func (p *changesPanel) wheel(m *model, mouse tea.Mouse, by int) {
	diff, _ := p.shownDiff()
	switch {
	case m.input != nil:
	case diff != nil && mouse.X >= p.diffBox.x && mouse.Y >= p.diffBox.y:
		diff.scroll(by * wheelLines)
	default:
		p.list.choose(p.items(), p.list.at+by)
	}
}

func (p *changesPanel) bindings(m *model) []binding {
	diff, _ := p.shownDiff()
	hasLines := diff != nil && len(diff.Lines) > 0
	comment := p.selection().comment
	var own []binding
	if p.inDiff && diff != nil {
		comment = p.comments.at(diff)
		own = p.diffBindings(m, diff, comment)
	} else {
		own = p.listBindings(m, comment)
	}
	return append(own,
		binding{
			keys: keys("d"), help: "delete the comment", hint: when(comment != nil, "delete"), whyNot: when(comment == nil, "There is no comment here."),
			run: do(func() { m.deleteComments(p.comments, *comment) }),
		},
		p.comments.undoBinding(),
		m.landBinding(p.agent),
		binding{
			keys: keys("s"), help: "see the comments as one prompt, to send or copy", hint: p.comments.sendHint(),
			whyNot: when(len(p.comments.all) == 0, "There are no comments yet. In a diff, c comments on a line."),
			run:    do(func() { m.open(&promptPanel{changes: p}) }),
		},
		binding{keys: keys("] ["), label: "[ ]", section: moveSection, help: "previous, next file", hint: when(p.inDiff && len(p.changes.Files) > 1, "file"), run: withKey(p.turnFile)},
		binding{
			keys: keys("J K"), label: "J K", section: moveSection, help: "scroll the diff", hint: when(!p.inDiff && hasLines, "scroll"), whyNot: when(!hasLines, "There is no diff to scroll."),
			run: withKey(func(key string) { diff.scroll(map[string]int{"J": 1, "K": -1}[key] * max(diff.height/2, 1)) }),
		},
		binding{
			keys: keys("D"), section: lookSection, help: "the whole diff, in git's pager", hint: when(!p.inDiff && len(p.changes.Files) > 0, "pager"), whyNot: when(len(p.changes.Files) == 0, "There is no diff."),
			run: func(keyPress) tea.Cmd { return m.openPager(p.agent) },
		},
	)
}

// openPager hands the terminal to the user's git pager.
func (m *model) openPager(a agent.Agent) tea.Cmd {
	waiting := &dialog{title: "The diff of " + a.Label} // It takes the keys until the pager does.
	m.open(waiting)
	closed := func(err error) {
		m.close(waiting)
		if err != nil {
			m.fail(err)
		}
	}
	return background(func() (*app.Pager, error) {
		// With F, which is git's default, less would close a short diff before it is read.
		env := []string{"LESS=" + cmp.Or(m.Backend.Config.Env.Get("LESS"), "R") + " -+F"}
		return m.Backend.Pager(m.ctx, a, env, "--stat", "--patch")
	}, func(pager *app.Pager, err error) tea.Cmd {
		if err != nil {
			closed(err)
			return nil
		}
		if !m.isOpen(waiting) {
			pager.Close()
			return nil
		}
		return tea.ExecProcess(pager.Cmd, func(err error) tea.Msg {
			pager.Close()
			return finish(func() tea.Cmd {
				closed(pager.Failure(err))
				return nil
			})
		})
	})
}
