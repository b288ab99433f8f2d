package search

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reconciler/reconcile/enrich/conversation"
)

// Match is a line that has the text, or a change to the file. Its JSON form is a public contract.
type Match struct {
	Role conversation.Role `json:"role"`
	Time time.Time         `json:"time,omitzero"`
	Text string            `json:"text"`
	Tool string            `json:"tool,omitempty"`
}

// fold maps each character to one character that stands for all its cases.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, text)
}

// Locate returns where text first has wanted, in any case, or -1.
func Locate(text, wanted string) (start, end int) {
	folded := fold(text)
	at := strings.Index(folded, fold(wanted))
	if at < 0 || wanted == "" {
		return -1, -1
	}
	start = skipRunes(text, 0, utf8.RuneCountInString(folded[:at]))
	return start, skipRunes(text, start, utf8.RuneCountInString(wanted))
}

func skipRunes(text string, at, count int) int {
	for ; count > 0 && at < len(text); count-- {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

// margin is the most bytes of a line that are kept on either side of a match.
const margin = 120

// lineAround returns the line that a match is in. An ellipsis marks where a long one is cut.
func lineAround(text string, start, end int) string {
	before := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	after, _, _ := strings.Cut(text[end:], "\n")
	if len(before) > margin {
		before = "…" + strings.ToValidUTF8(before[len(before)-margin:], "")
	}
	if len(after) > margin {
		after = strings.ToValidUTF8(after[:margin], "") + "…"
	}
	return strings.Clone(strings.TrimSpace(before + text[start:end] + after))
}

// linesWith returns the first lines of a message that have the text. A call's are those of its arguments.
func linesWith(m *conversation.Message, wanted string) (lines []string) {
	look := func(text string) {
		for len(lines) < maxMatches {
			start, end := Locate(text, wanted)
			if start < 0 {
				return
			}
			lines = append(lines, lineAround(text, start, end))
			_, text, _ = strings.Cut(text[end:], "\n")
		}
	}
	if m.Mark == conversation.Compaction || m.Mark == conversation.Interruption { // their words are ours
		return nil
	}
	look(m.Text)
	for name, value := range m.Arguments() {
		if !strings.Contains(m.Text, value) && !isSetting(name) {
			look(value)
		}
	}
	return lines
}

// isSetting reports whether an argument says where or how a call runs, and not what it does.
func isSetting(name string) bool {
	return slices.Contains([]string{"workdir", "cwd", "type", "sandbox_permissions"}, name)
}

// isFile reports whether a call's file, in a session's folder, is the one wanted. A relative path matches
// the end of any, in whole names.
func isFile(file, dir, wanted string) bool {
	if !filepath.IsAbs(file) {
		file = filepath.Join("/", dir, file)
	}
	file = filepath.Clean(file)
	return file == wanted || !filepath.IsAbs(wanted) && strings.HasSuffix(file, "/"+wanted)
}
