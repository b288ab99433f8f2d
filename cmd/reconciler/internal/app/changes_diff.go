package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// FileDiff is the diff of one file of [Changes]. All its text is safe to show.
type FileDiff struct {
	Path string `json:"path"`
	// Version is as in [ChangedFile].
	Version string `json:"version"`
	// Notes are sentences about what the lines do not show, such as a rename.
	Notes []string   `json:"notes,omitempty"`
	Lines []DiffLine `json:"lines,omitempty"`
}

// DiffLine is a line of a [FileDiff].
type DiffLine struct {
	Kind checkouts.LineKind `json:"kind"`
	// Old and New are its numbers, on the sides that have it.
	Old  int    `json:"old,omitempty"`
	New  int    `json:"new,omitempty"`
	Text string `json:"text"`
	// Mark follows the text, and is no part of the file: "CRLF", "no newline", or how much was cut.
	Mark string `json:"mark,omitempty"`
}

const (
	maxDiffLines = 200_000
	maxLineBytes = 4000
)

// UnreadReasons says why a file can be [checkouts.FileUnread].
const UnreadReasons = "over 8 MiB, another repository, or past the first 1,000 new files"

// FileDiff reads the diff of the file with a [ChangedFile.Path].
func (b *Backend) FileDiff(ctx context.Context, a agent.Agent, path string) (FileDiff, error) {
	c, err := b.compare(ctx, a)
	if err != nil {
		return FileDiff{Path: path}, err
	}
	defer c.Close()
	return fileDiff(ctx, c, path)
}

func fileDiff(ctx context.Context, c *checkouts.Comparison, path string) (FileDiff, error) {
	i := slices.IndexFunc(c.Changed, func(file checkouts.ChangedFile) bool { return visibleName(file.Path) == path })
	if i < 0 {
		return FileDiff{Path: path, Notes: []string{"This file is no longer changed."}}, nil
	}
	file := c.Changed[i]
	diff := FileDiff{Path: path, Version: versionOf(file), Notes: notesOn(file)}
	lines, err := c.Lines(ctx, file)
	if len(lines) > 1 && max(lines[1].Old, lines[1].New) == 1 { // Nothing is left out above the first hunk.
		lines = lines[1:]
	}
	if len(lines) > maxDiffLines {
		diff.Notes = append(diff.Notes, fmt.Sprintf("The last %s are left out. `reconciler diff` shows them.", counted(len(lines)-maxDiffLines, "line")))
		lines = lines[:maxDiffLines]
	}
	// Line endings are marked only where they differ, since they may then be the change.
	mixed := slices.ContainsFunc(lines, func(line checkouts.Line) bool {
		return strings.HasSuffix(line.Text, "\n") && !strings.HasSuffix(line.Text, "\r\n")
	})
	diff.Lines = make([]DiffLine, len(lines))
	for i, line := range lines {
		diff.Lines[i] = diffLine(line, mixed)
	}
	return diff, err
}

func diffLine(line checkouts.Line, markCRLF bool) DiffLine {
	text, crlf := strings.CutSuffix(line.Text, "\r\n")
	text, lf := strings.CutSuffix(text, "\n")
	mark := ""
	switch {
	case len(text) > maxLineBytes:
		end := maxLineBytes
		for end > maxLineBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text, mark = text[:end], "and "+counted(len(text)-end, "more byte")
	case crlf && markCRLF:
		mark = "CRLF"
	case !crlf && !lf && line.Kind != checkouts.HunkLine:
		mark = "no newline"
	}
	return DiffLine{Kind: line.Kind, Old: line.Old, New: line.New, Text: control.VisibleMessage(text), Mark: mark}
}

func notesOn(file checkouts.ChangedFile) (notes []string) {
	kinds := map[string]string{"100644": "a plain file", "100755": "an executable", "120000": "a symbolic link", "160000": "a submodule"}
	was, is := kinds[file.OldMode], kinds[file.NewMode]
	if file.From != "" {
		notes = append(notes, "Renamed from "+visibleName(file.From))
	}
	switch {
	case was == is || is == "":
	case was != "":
		notes = append(notes, "It was "+was+", and is now "+is+".")
	case file.NewMode != "100644":
		notes = append(notes, "It is "+is+".")
	}
	switch {
	case file.Status == checkouts.FileUnread:
		notes = append(notes, "It was not read: it is "+UnreadReasons+".")
	case file.Binary:
		notes = append(notes, "It is a binary file, or over 8 MiB.")
	case file.Added+file.Removed == 0 && (was == "" || is == ""):
		notes = append(notes, "It is empty.")
	case file.Added+file.Removed == 0:
		notes = append(notes, "Its content is the same.")
	}
	return notes
}
