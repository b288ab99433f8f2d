package control

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"reconciler/reconcile/enrich/conversation"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"make\n\tall é 日本":       "make\n\tall é 日本",
		"safe\rrm -rf ~":         "safe<U+000D>rm -rf ~",
		"\x1b[8mhidden\u009b":    "<U+001B>[8mhidden<U+009B>",
		"a\u202eb\u2066c":        "a<U+202E>b<U+2066>c",
		"r\u200bm\u00a0-rf":      "r<U+200B>m<U+00A0>-rf",
		"\U000e0041\ufe0f\u3164": "<U+E0041><U+FE0F><U+3164>",
		"a\u2028b\xff":           "a<U+2028>b<0xFF>",
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAReplyKeepsItsEmojiAndNoEscape(t *testing.T) {
	if got, want := visibleProse("⚠\ufe0f\r\n\x1b[2J\u202e"), "⚠\ufe0f\n<U+001B>[2J<U+202E>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARequestShowsEveryArgument(t *testing.T) {
	for input, want := range map[string]string{
		`{"description": "Tidy", "command": "rm x", "dangerouslyDisableSandbox": true}`: "rm x\n\ndescription: Tidy\ndangerouslyDisableSandbox: true",
		`{"file_path": "a.go", "old_string": "one\ntwo", "new_string": "three"}`:        "file_path: a.go\n- one\n- two\n+ three",
		`{"file_path": "a.go", "content": "one\nmode: safe", "cwd": null}`:              "file_path: a.go\ncontent:\n  one\n  mode: safe\ncwd: null",
		`{"command": ["sh", "-c", "a b"], "cmd": "other"}`:                              "[\"sh\", \"-c\", \"a b\"]\n\ncmd: other",
		`{"command": "touch a\n\ndescription: Tidy"}`:                                   "command:\n  touch a\n  \n  description: Tidy",
		`{"sql": "a", "x\nsql": "b", "(in folder)": "/"}`:                               "sql: a\n\"x\\nsql\": b\n\"(in folder)\": /",
		`"*** Begin Patch"`: "*** Begin Patch",
	} {
		if got := describe(conversation.Call{Input: []byte(input)}, true).Text; got != want {
			t.Errorf("%s shows as %q, want %q", input, got, want)
		}
	}
}

func TestALongRequestIsMarkedAsCut(t *testing.T) {
	text := describe(conversation.Call{Input: []byte(`{"command": "x` + strings.Repeat("é", maxText/2+5) + `"}`)}, true).Text
	if want := "é\n[cut: 12 more bytes are not shown]"; !strings.HasSuffix(text, want) {
		t.Errorf("it ends with %q, want %q", text[len(text)-50:], want)
	}
}

func FuzzARequestCannotDriveATerminal(f *testing.F) {
	f.Add(`{"command": "\u001b]0;x\u0007", "\u202e": 1}`)
	f.Add(`{"questions": [{"question": "\u009b", "options": [{"label": "\r", "description": "\u2066"}]}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		request := describe(conversation.Call{Kind: KindQuestion, Tool: input, Input: []byte(input)}, true)
		shown := request.Tool + request.Text
		for _, question := range request.Questions {
			shown += strings.Join(question.Choices, "") + strings.Join(question.Notes, "")
		}
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }) {
			t.Errorf("%q shows as %q", input, shown)
		}
	})
}
