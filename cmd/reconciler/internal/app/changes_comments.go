package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Comment is what the owner says about a line of a diff. It is prose, so only a view keeps it.
type Comment struct {
	// ID is the view's own.
	ID   string `json:"id"`
	Path string `json:"path"`
	// Line counts in the file as it is now or, for a Removed line, as it was.
	Line    int  `json:"line"`
	Removed bool `json:"removed,omitempty"`
	// Quote is the line's text. With its neighbours in the diff, it finds the line again after an edit.
	Quote string `json:"quote"`
	Above string `json:"above"`
	Below string `json:"below"`
	// Outdated means that the diff no longer has the line.
	Outdated bool   `json:"outdated,omitempty"`
	Text     string `json:"text"`
}

// CommentAt returns a comment without text on the line at an index.
func (d *FileDiff) CommentAt(i int) Comment {
	line := d.Lines[i]
	comment := Comment{Path: d.Path, Line: cmp.Or(line.New, line.Old), Removed: line.Kind == checkouts.RemovedLine, Quote: line.Text}
	if i > 0 {
		comment.Above = d.Lines[i-1].Text
	}
	if i+1 < len(d.Lines) {
		comment.Below = d.Lines[i+1].Text
	}
	return comment
}

// Find returns the index of a comment's line, or -1. Of several lines with its text, it takes the nearest
// that has the most of its neighbours. A line that has neither must be the only one with that text.
func (d *FileDiff) Find(comment Comment) int {
	best, bestNeighbours, bestDistance, alike := -1, -1, 0, 0
	for i, line := range d.Lines {
		if line.Text != comment.Quote || line.Kind == checkouts.HunkLine || (line.Kind == checkouts.RemovedLine) != comment.Removed {
			continue
		}
		here, neighbours := d.CommentAt(i), 0
		if here.Above == comment.Above {
			neighbours++
		}
		if here.Below == comment.Below {
			neighbours++
		}
		distance := max(here.Line-comment.Line, comment.Line-here.Line)
		if neighbours > bestNeighbours || neighbours == bestNeighbours && distance < bestDistance {
			best, bestNeighbours, bestDistance = i, neighbours, distance
		}
		alike++
	}
	if bestNeighbours == 0 && alike > 1 {
		return -1
	}
	return best
}

// follow moves a comment to where its line now is.
func (d *FileDiff) follow(comment Comment) Comment {
	i := d.Find(comment)
	if i < 0 {
		comment.Outdated = true
		return comment
	}
	moved := d.CommentAt(i)
	moved.ID, moved.Text = comment.ID, comment.Text
	return moved
}

// Review is some comments, ready to be sent.
type Review struct {
	// Comments are on their lines as those are now, in the order of files and lines.
	Comments []Comment `json:"comments"`
	Prompt   string    `json:"prompt"`
	// CannotSend says why the agent does not take the prompt from us now.
	CannotSend string `json:"cannot_send,omitempty"`
}

// Review finds the lines of some comments again, and makes their prompt. If git cannot tell, they stay
// where they were.
func (b *Backend) Review(ctx context.Context, a agent.Agent, comments []Comment) Review {
	comments = append([]Comment{}, comments...)
	c, err := b.compare(ctx, a)
	if err == nil {
		defer c.Close()
		followLines(ctx, c, comments)
	}
	slices.SortStableFunc(comments, func(a, b Comment) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	return Review{Comments: comments, Prompt: promptOf(comments), CannotSend: b.whyNoPrompt(ctx, a)}
}

func followLines(ctx context.Context, c *checkouts.Comparison, comments []Comment) {
	byPath := map[string][]*Comment{}
	for i := range comments {
		byPath[comments[i].Path] = append(byPath[comments[i].Path], &comments[i])
	}
	for path, inFile := range byPath {
		diff, err := fileDiff(ctx, c, path)
		if err != nil {
			continue
		}
		for _, comment := range inFile {
			*comment = diff.follow(*comment)
		}
	}
}

// promptOf quotes each comment's file, line and text. It is "" if no comment says anything.
func promptOf(comments []Comment) string {
	var parts []string
	for _, comment := range comments {
		text := strings.TrimSpace(strings.Map(withoutControls, comment.Text))
		if text == "" {
			continue
		}
		place := fmt.Sprintf("%s:%d", visibleName(comment.Path), comment.Line)
		switch {
		case comment.Outdated:
			place += " (this line has changed since I wrote the comment)"
		case comment.Removed:
			place += " (a line that you removed, by its old number)"
		}
		parts = append(parts, fmt.Sprintf("%s\n> %s\n%s", place, strings.Map(withoutControls, comment.Quote), text))
	}
	if len(parts) == 0 {
		return ""
	}
	const opening = "I reviewed your changes. Please address each comment below. It follows the file, the line number and the quoted line."
	return opening + "\n\n" + strings.Join(parts, "\n\n")
}

// withoutControls drops the characters that a prompt must not have, for [strings.Map].
func withoutControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

func (b *Backend) whyNoPrompt(ctx context.Context, a agent.Agent) string {
	if a.State == agent.Gone {
		return "the agent has ended"
	}
	if errors.Is(b.Control.CheckOn(), control.ErrOff) {
		return control.ErrOff.Error()
	}
	peek := b.Control.Peek(ctx, a)
	switch {
	case slices.Contains(peek.Can, control.ActionSend):
		return ""
	case peek.Reached && (peek.Request != nil || a.State == agent.NeedsInput):
		return control.ErrRequestOpen.Error()
	}
	return cmp.Or(peek.WhyNot, "the agent takes no prompts from here")
}
