package checkouts

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// DiffCommand returns `git diff` with some flags, for the whole comparison. It follows the user's
// settings, and on a terminal uses their pager. env adds variables.
func (c *Comparison) DiffCommand(env []string, flags ...string) (*exec.Cmd, error) {
	args := append(append([]string{"diff"}, flags...), c.from, c.to, "--")
	return c.repo.reader.Resolver.GitCommand(worktree.Call{
		Dir: c.Path, Args: args, Env: append(c.scratch.env(), env...), Config: []string{"core.quotePath=false"},
	})
}

// LineKind says which sides of a diff have a line.
type LineKind string

// The kinds. A hunk's line begins each run of lines, and its text names the function or section there.
const (
	HunkLine    LineKind = "hunk"
	ContextLine LineKind = "context"
	AddedLine   LineKind = "added"
	RemovedLine LineKind = "removed"
)

// Line is a line of a file's diff.
type Line struct {
	Kind LineKind
	// Old and New are its numbers, from 1. That of a side without the line is 0.
	Old, New int
	// Text is as in the file, with its line ending.
	Text string
}

// Lines returns a file's diff. A binary file has no lines, nor has one whose content is the same.
func (c *Comparison) Lines(ctx context.Context, file ChangedFile) ([]Line, error) {
	if file.Added+file.Removed == 0 {
		return nil, nil
	}
	var paths []string
	for _, path := range pathsOf([]File{file.File}) {
		paths = append(paths, ":(literal)"+path)
		// Where a folder has replaced a file, or a file a folder, the path also matches the files in that.
		for _, other := range c.Changed {
			for _, inside := range pathsOf([]File{other.File}) {
				if other.Path != file.Path && strings.HasPrefix(inside, path+"/") {
					paths = append(paths, ":(exclude,literal)"+inside)
				}
			}
		}
	}
	out, err := c.diffTree(ctx, []string{"--patch"}, paths...)
	if err != nil {
		return nil, err
	}
	return parsePatch(out)
}

// parsePatch reads the hunks of a unified diff. It counts their lines, since one can look like a header.
func parsePatch(patch string) (lines []Line, err error) {
	var before, after hunkRange
	for text := range strings.Lines(patch) {
		inHunk := before.left > 0 || after.left > 0
		switch {
		case text[0] == '\\' && len(lines) > 0: // No newline at end of file
			last := &lines[len(lines)-1]
			last.Text = strings.TrimSuffix(last.Text, "\n")
		case !inHunk && strings.HasPrefix(text, "@@ -"):
			ranges, section, _ := strings.Cut(strings.TrimPrefix(text, "@@ -"), " @@")
			removed, added, _ := strings.Cut(ranges, " +")
			before, after = parseRange(removed), parseRange(added)
			lines = append(lines, Line{Kind: HunkLine, Text: strings.TrimSpace(section)})
		case !inHunk:
		case text[0] == '+':
			lines = append(lines, Line{Kind: AddedLine, New: after.take(), Text: text[1:]})
		case text[0] == '-':
			lines = append(lines, Line{Kind: RemovedLine, Old: before.take(), Text: text[1:]})
		case text[0] == ' ':
			lines = append(lines, Line{Kind: ContextLine, Old: before.take(), New: after.take(), Text: text[1:]})
		default:
			return nil, fmt.Errorf("line %d of the diff is not understood", len(lines))
		}
	}
	return lines, nil
}

// hunkRange is what remains of one side of a hunk.
type hunkRange struct{ next, left int }

// parseRange reads "START,COUNT", or "START" for one line.
func parseRange(text string) hunkRange {
	start, count, hasCount := strings.Cut(text, ",")
	r := hunkRange{left: 1}
	r.next, _ = strconv.Atoi(start)
	if hasCount {
		r.left, _ = strconv.Atoi(count)
	}
	return r
}

func (r *hunkRange) take() int {
	r.next++
	r.left--
	return r.next - 1
}
