package app

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile/enrich/checkouts"
)

func TestAShortPathTellsFilesApart(t *testing.T) {
	want := map[string]string{
		"api/src/main/java/com/acme/Config.java": "api/…/main/…/Config.java",
		"api/src/test/java/com/acme/Config.java": "test/…/Config.java",
		"web/src/main/java/com/acme/Config.java": "web/…/main/…/Config.java",
		"api/src/main/java/com/acme/Only.java":   "Only.java",
		"README.md":                              "README.md",
		"docs/README.md":                         "docs/README.md",
	}
	var changed []checkouts.ChangedFile
	for path := range want {
		changed = append(changed, checkouts.ChangedFile{File: checkouts.File{Path: path}, Status: checkouts.FileAdded})
	}
	got := map[string]string{}
	for _, file := range changedFiles(changed) {
		got[file.Path] = file.Short
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestALineOfADiffIsReadableAndHarmless(t *testing.T) {
	for _, c := range []struct {
		raw        string
		markCRLF   bool
		text, mark string
	}{
		{"⚠️ résumé 日本語 👩‍💻\r\n", false, "⚠️ résumé 日本語 👩‍💻", ""},
		{"one\r\n", true, "one", "CRLF"},
		{"a\rb\x1b[2J\u202e\xff\n", true, "a<U+000D>b<U+001B>[2J<U+202E><0xFF>", ""},
		{"last", false, "last", "no newline"},
		{"x" + strings.Repeat("é", 2001) + "\n", false, "x" + strings.Repeat("é", 1999), "and 4 more bytes"},
	} {
		got := diffLine(checkouts.Line{Kind: checkouts.AddedLine, Text: c.raw}, c.markCRLF)
		if diff := cmp.Diff(DiffLine{Kind: checkouts.AddedLine, Text: c.text, Mark: c.mark}, got); diff != "" {
			t.Errorf("%.30q (-want +got):\n%s", c.raw, diff)
		}
	}
}

// newFile is the diff of a new file that has a line for each word.
func newFile(words string) *FileDiff {
	diff := &FileDiff{Path: "f"}
	for i, word := range strings.Fields(words) {
		diff.Lines = append(diff.Lines, DiffLine{Kind: checkouts.AddedLine, New: i + 1, Text: word})
	}
	return diff
}

func TestACommentFollowsItsLine(t *testing.T) {
	comment := newFile("a } b } c").CommentAt(3)
	for words, want := range map[string]int{
		"a } b } c":     4,
		"x y a } b } c": 6, // The other brace now has the line's number.
		"x y a } b } z": 6,
		"x } y":         2,
		"a } z y } x":   0,
		"a b c":         0,
	} {
		moved := newFile(words).follow(comment)
		if moved.Outdated != (want == 0) || want > 0 && moved.Line != want {
			t.Errorf("in %q the comment is %+v, want line %d, where 0 is outdated", words, moved, want)
		}
	}
}

func TestThePromptQuotesEachLine(t *testing.T) {
	got := promptOf([]Comment{
		{Path: "a.go", Line: 3, Quote: "\tx := 1", Text: " Rename it.\r\nAnd test it.\x1b\n"},
		{Path: "a.go", Line: 4, Text: " "},
		{Path: "b.go", Line: 9, Removed: true, Quote: "check()", Text: "Keep this."},
		{Path: "c.go", Line: 1, Outdated: true, Quote: "old", Text: "Why?"},
	})
	want := `I reviewed your changes. Please address each comment below. It follows the file, the line number and the quoted line.

a.go:3
> 	x := 1
Rename it.
And test it.

b.go:9 (a line that you removed, by its old number)
> check()
Keep this.

c.go:1 (this line has changed since I wrote the comment)
> old
Why?`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
