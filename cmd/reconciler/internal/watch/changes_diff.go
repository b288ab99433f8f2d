package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/enrich/checkouts"
)

// diffView is a file's diff with a cursor. Only the lines in sight are laid out.
type diffView struct {
	app.FileDiff
	// readFor is the file's version when the diff was asked for.
	readFor, failure string
	at, top          int // the cursor's line, and the first one shown
	height           int // in the latest frame
}

type diffMsg struct {
	view             *diffView
	diff             app.FileDiff
	readFor, failure string
}

// box is a part of the frame.
type box struct{ x, y, width, height int }

func (p *changesPanel) diffPolls(m *model) []poll {
	type diffKey struct {
		view    *diffView
		version string
	}
	v, file := p.shownDiff()
	if v == nil || v.readFor == file.Version {
		return nil
	}
	a := p.agent
	return []poll{{diffKey{v, file.Version}, func(ctx context.Context) tea.Msg {
		diff, err := m.Backend.FileDiff(ctx, a, file.Path)
		return diffMsg{v, diff, file.Version, failureOf(err)}
	}, pace{delay: 30 * time.Millisecond, shortest: time.Second, longest: repoRefresh}}}
}

// apply keeps the cursor on its line, and that line where it is on the screen.
func (msg diffMsg) apply(*model) {
	v := msg.view
	v.failure = msg.failure
	if msg.failure != "" {
		return
	}
	if len(v.Lines) > 0 {
		found := msg.diff.Find(v.CommentAt(v.at))
		if found >= 0 {
			v.at, v.top = found, v.top+found-v.at
		}
	}
	v.FileDiff, v.readFor = msg.diff, msg.readFor
	v.move(0)
}

// move moves the cursor, and past the line that begins a hunk, on which there is nothing to say.
func (v *diffView) move(by int) {
	v.at = max(0, min(v.at+by, len(v.Lines)-1))
	switch {
	case v.at+1 >= len(v.Lines) || v.Lines[v.at].Kind != checkouts.HunkLine:
	case by < 0 && v.at > 0:
		v.at--
	default:
		v.at++
	}
}

func (v *diffView) scroll(by int) {
	v.top = clampTop(v.top+by, len(v.Lines), v.height)
	v.move(by)
}

// toChange moves to the start of the next run of changed lines, or with a negative step the previous one.
func (v *diffView) toChange(step int) {
	changed := func(i int) bool {
		return v.Lines[i].Kind == checkouts.AddedLine || v.Lines[i].Kind == checkouts.RemovedLine
	}
	for i := v.at + step; i >= 0 && i < len(v.Lines); i += step {
		if changed(i) && (i == 0 || !changed(i-1)) {
			v.at, v.top = i, clampTop(i-v.height/3, len(v.Lines), v.height)
			return
		}
	}
}

// goToComment reports whether the diff has the comment's line.
func (v *diffView) goToComment(comment app.Comment) bool {
	at := slices.IndexFunc(v.Lines, func(l app.DiffLine) bool { return isOn(comment, l) })
	if at >= 0 {
		v.at, v.top = at, clampTop(at-v.height/3, len(v.Lines), v.height)
	}
	return at >= 0
}

func isOn(comment app.Comment, l app.DiffLine) bool {
	return comment.Line == cmp.Or(l.New, l.Old) && comment.Removed == (l.Kind == checkouts.RemovedLine) && comment.Quote == l.Text
}

func (p *changesPanel) diffBindings(m *model, v *diffView, comment *app.Comment) []binding {
	write := binding{keys: keys("c enter e"), help: "comment on the line", hint: "comment", whyNot: when(len(v.Lines) == 0, "There is no line here.")}
	write.run = do(func() { m.editComment(p.comments, v.CommentAt(v.at)) })
	if comment != nil {
		write.help, write.hint, write.run = "edit the comment", "edit", do(func() { m.editComment(p.comments, *comment) })
	}
	return []binding{
		write,
		{keys: keys("esc left h tab"), label: "esc", section: moveSection, help: "back to the files", hint: "files", run: do(func() { p.inDiff = false })},
		{
			keys: keys("n p"), label: "n p", section: moveSection, help: "next, previous change", hint: when(len(v.Lines) > v.height, "change"),
			run: withKey(func(key string) { v.toChange(map[string]int{"n": 1, "p": -1}[key]) }),
		},
		{keys: keys("space"), run: do(func() { v.scroll(max(v.height-2, 1)) })},
	}
}

func (p *changesPanel) drawDiff(m *model, v *diffView, file app.ChangedFile, in box) []line {
	position := when(len(v.Lines) > in.height, fmt.Sprintf(" %d%%", 100*(v.at+1)/max(len(v.Lines), 1)))
	lines := []line{rule(truncateLeft(file.Path, in.width-5-len(position))+position, in.width)}
	for _, note := range v.Notes {
		lines = append(lines, paragraph(note, table.Faint, in.width)...)
	}
	switch {
	case v.failure != "":
		lines = append(lines, paragraph(v.failure+when(v.readFor != "", "\nWhat is shown is from before."), table.Red, in.width)...)
	case v.readFor == "":
		lines = append(lines, paragraph("Reading…", table.Faint, in.width)...)
	}
	v.height = in.height - len(lines)
	if len(v.Lines) == 0 || v.height < 1 {
		return lines[:min(len(lines), in.height)]
	}
	last := v.Lines[len(v.Lines)-1]
	layout := diffLayout{width: in.width, digits: len(strconv.Itoa(max(last.Old, last.New, 10))), comments: p.comments.in(file.Path)}
	v.showCursor(layout)
	for i := v.top; i < len(v.Lines) && len(lines) < in.height; i++ {
		rows := layout.rows(v.Lines[i])
		for _, row := range rows {
			if i == v.at && p.inDiff {
				row = m.theme.selected(row, in.width)
			}
			m.targets = append(m.targets, target{in.y + len(lines), in.x, in.x + in.width, func() tea.Cmd {
				p.enterDiff()
				v.move(i - v.at)
				return nil
			}})
			lines = append(lines, row)
		}
	}
	return lines[:min(len(lines), in.height)]
}

// showCursor scrolls as little as it takes to show the cursor's line, with its comments and its neighbours.
func (v *diffView) showCursor(layout diffLayout) {
	margin := min(2, (v.height-1)/2)
	v.top = max(0, min(v.top, v.at-margin))
	used := min(margin, len(v.Lines)-1-v.at)
	for i := v.at; i >= v.top; i-- {
		used += len(layout.rows(v.Lines[i]))
		if used > v.height {
			v.top = min(i+1, v.at)
			return
		}
	}
}

// diffLayout turns the lines of one file's diff into rows.
type diffLayout struct {
	width, digits int
	comments      []app.Comment
}

// rows returns a line, wrapped, and its comments. Each row begins with a cell for the cursor.
func (d diffLayout) rows(l app.DiffLine) (rows []line) {
	number := func(n int) string { return fmt.Sprintf("%*s ", d.digits, when(n > 0, strconv.Itoa(n))) }
	numbers := number(l.Old) + number(l.New)
	if d.width < compactWidth {
		numbers = number(cmp.Or(l.New, l.Old))
	}
	sign, style := " ", table.Plain
	switch l.Kind {
	case checkouts.HunkLine:
		return []line{{gutter(false), faint(pad(pad("", len(numbers)-2)+"⋯", len(numbers)+1) + expandTabs(l.Text))}}
	case checkouts.AddedLine:
		sign, style = "+", table.Green
	case checkouts.RemovedLine:
		sign, style = "-", table.Red
	}
	room := max(d.width-len(numbers)-2, 2)
	for part := range strings.SplitSeq(ansi.Hardwrap(expandTabs(l.Text), room, true), "\n") {
		rows = append(rows, line{gutter(false), faint(numbers), {Text: sign + part, Style: style}})
		numbers, sign = pad("", len(numbers)), " "
	}
	if l.Mark != "" {
		mark, last := faint(" ("+l.Mark+")"), &rows[len(rows)-1]
		if last.width()+len(mark.Text) <= d.width {
			*last = append(*last, mark)
		} else {
			rows = append(rows, line{gutter(false), faint(numbers), mark})
		}
	}
	for _, comment := range d.comments {
		if isOn(comment, l) {
			rows = append(rows, commentLines(comment, len(numbers), d.width)...)
		}
	}
	return rows
}

// selected marks a row that need not begin its line, where [theme.paint] looks for the cursor.
func (t theme) selected(row line, width int) line {
	row = append(line{gutter(true)}, row[1:]...).fit(width)
	for i := 0; t.highlight != "" && i < len(row); i++ {
		row[i].Style = table.Style(joinWords(";", string(t.highlight), string(cmp.Or(t.darker[row[i].Style], row[i].Style))))
	}
	return row
}
