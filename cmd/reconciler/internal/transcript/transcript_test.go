package transcript

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/enrich/conversation"
)

func drawn(reply string, width int) []Line {
	return Layout{Width: width}.body(&conversation.Message{Role: conversation.Assistant, Text: reply})
}

func TestAReplyIsDrawnAsMarkdown(t *testing.T) {
	got := Paint(table.Screen{}, drawn("# Plan\n3. **Hash** it with `bcrypt`, and then store it\n   - [docs](http://x)\n\n```go\nif a {\n\tb()\n```\n"+
		"> <b>&#27;[2J</b>\n\n| a | b |\n|---|---|\n| long | 語 |\n", 32))
	want := `Plan

3. Hash it with bcrypt, and 
   then store it
   • docs (http://x)

  if a {
      b()

│ <b><U+001B>[2J</b>

a     b
long  語
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAReplyThatMarkdownWouldMultiplyIsShownAsItIs(t *testing.T) {
	for name, reply := range map[string]string{
		"short rows": strings.Repeat("|a", 400) + "|\n" + strings.Repeat("|-", 400) + "|\n" + strings.Repeat("a\n", 400) + "a",
		"references": "[a]: " + strings.Repeat("x", 1000) + "\n\n" + strings.Repeat("[a],", 1000),
	} {
		if got := Paint(table.Screen{}, drawn(reply, 5000)); got != reply+"\n" {
			t.Errorf("%s: got %.40q, want %.40q", name, got, reply)
		}
	}
}

func TestAnyReplyFitsAndDrivesNoTerminal(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", " ", "word", "語語語語語語語語語", "**", "`", "```", "|", "|-|\n", "[a](", ")", "<a>", "&#27;", "\x1b", "\r", "\t", "\xff", "\u202e", "#"})
	rapid.Check(t, func(t *rapid.T) {
		reply := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		for _, line := range drawn(reply, 20) {
			if text := Paint(table.Screen{}, []Line{line}); line.width() > 20 || strings.ContainsAny(text, "\x1b\r\t\u202e") {
				t.Fatalf("%q has the line %q", reply, text)
			}
		}
	})
}
