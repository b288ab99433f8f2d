package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

const (
	// guardTime is how long a request must be on the screen, with no key pressed, before a key answers it.
	guardTime = 600 * time.Millisecond
	// minRequestWidth is the narrowest pane in which a request can be shown with nothing cut.
	minRequestWidth = 16
)

// shownRequest is the request in the pane. Keys answer this one, and never one that was not drawn.
type shownRequest struct {
	agent agent.Key
	control.Request
	// visible says that the latest frame shows it, and whole that its last line has been in a frame.
	visible, whole bool
	guardedUntil   time.Time
	// replies are those to its earlier questions, and picked the choices so far for the current one.
	replies []control.Reply
	picked  []int
	// chosen is the id of the queued request that the user turned to.
	chosen string

	wrapped wrapCache
}

func (r *shownRequest) restartGuard(now time.Time) { r.guardedUntil = now.Add(guardTime) }

// show makes a request the shown one, and reports whether it is another than before.
func (r *shownRequest) show(a agent.Agent, request control.Request, now time.Time) (changed bool) {
	if r.agent == a.Key() && r.ID == request.ID && r.Text == request.Text && len(r.Questions) == len(request.Questions) {
		r.Request = request // its notes may have changed
		return false
	}
	*r = shownRequest{agent: a.Key(), Request: request, chosen: r.chosen}
	r.restartGuard(now)
	return true
}

// question returns the question that is to be answered next.
func (r *shownRequest) question() (_ control.Question, ok bool) {
	if len(r.replies) >= len(r.Questions) {
		return control.Question{}, false
	}
	return r.Questions[len(r.replies)], true
}

// drawRequest returns the lines for an agent's open request. The request itself ends at line end.
func (m *model) drawRequest(a agent.Agent, width int) (lines []line, end int) {
	peek, _ := m.peek(a)
	requests, r := peek.Requests(), &m.request
	if len(requests) == 0 {
		return nil, 0
	}
	at := max(0, slices.IndexFunc(requests, func(open control.Request) bool { return open.ID != "" && open.ID == r.chosen }))
	if r.show(a, requests[at], m.now) {
		m.pane.top = 0
	}
	title := map[control.Kind]string{control.KindQuestion: "Question", control.KindPlan: "Approve this plan?"}[r.Kind]
	if title == "" {
		title = joinWords(" ", "Allow", r.Tool) + "?"
	}
	answerable := r.ID != "" && slices.Contains(peek.Can, control.ActionAnswer)
	if len(r.Questions) > 1 && answerable {
		title += fmt.Sprintf(" %d of %d", len(r.replies)+1, len(r.Questions))
	}
	if len(requests) > 1 {
		title += fmt.Sprintf(" (request %d of %d)", at+1, len(requests))
	}
	lines = slices.Concat(paragraph(title, table.Alert, width), r.text(peek.Hidden, answerable, width))
	for _, note := range r.Notes() {
		lines = append(lines, paragraph(note, table.Alert, width)...)
	}
	end = len(lines)
	switch {
	case answerable:
	case errors.Is(m.Backend.Control.CheckOn(), control.ErrOff):
		lines = append(lines, paragraph("Control is off. Enter jumps there; y says how to answer from here.", table.Faint, width)...)
	default:
		lines = append(lines, paragraph("Only its own keyboard can answer. Enter jumps there.", table.Faint, width)...)
	}
	return lines, end
}

func (r *shownRequest) text(hidden, answerable bool, width int) []line {
	question, isQuestion := r.question()
	switch {
	case hidden:
		return paragraph(textIsHidden, table.Faint, width)
	case isQuestion && answerable:
		return questionLines(question, r.picked, width)
	case isQuestion:
		var blocks [][]line
		for _, q := range r.Questions {
			blocks = append(blocks, questionLines(q, nil, width))
		}
		return stack(blocks...)
	case r.Kind == control.KindPlan:
		return r.wrapped.get(r.Text, prose, width)
	}
	return r.wrapped.get(r.Text, literal, width)
}

func questionLines(q control.Question, picked []int, width int) []line {
	lines := quote(q.Text, prose, width)
	for i, choice := range q.Choices {
		prefix := fmt.Sprintf(" %d ", i+1)
		if q.Multiple && slices.Contains(picked, i+1) {
			prefix += "[x] "
		} else if q.Multiple {
			prefix += "[ ] "
		}
		if note := q.Notes[i]; note != "" && note != choice {
			choice += ": " + note
		}
		lines = append(lines, hanging(table.Cell{Text: prefix, Style: accent}, table.Cell{Text: choice}, width)...)
	}
	return lines
}

// textKind says how an agent's text is wrapped.
type textKind int

const (
	prose   textKind = iota // between words
	literal                 // at the edge, with every space kept and each continued line marked
)

// quote puts a bar beside an agent's text, so that it cannot pass for ours.
func quote(text string, kind textKind, width int) (lines []line) {
	if kind == prose {
		for _, part := range wrap(text, width-4) {
			lines = append(lines, line{faint(" │ "), {Text: part}})
		}
		return lines
	}
	for source := range strings.SplitSeq(text, "\n") {
		bar, style := " │ ", table.Plain
		if strings.HasPrefix(source, "+") {
			style = table.Green
		} else if strings.HasPrefix(source, "-") {
			style = table.Red
		}
		for part := range strings.SplitSeq(ansi.Hardwrap(expandTabs(source), max(width-4, 2), true), "\n") {
			lines = append(lines, line{faint(bar), {Text: part, Style: style}})
			bar = " ↪ "
		}
	}
	return lines
}

// wrapCache holds the last text that was quoted, which may be hundreds of kilobytes long.
type wrapCache struct {
	text  string
	kind  textKind
	width int
	lines []line
}

func (c *wrapCache) get(text string, kind textKind, width int) []line {
	if c.lines == nil || c.text != text || c.kind != kind || c.width != width {
		*c = wrapCache{text, kind, width, quote(text, kind, width)}
	}
	return c.lines
}
