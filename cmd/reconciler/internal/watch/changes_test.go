package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// awaitEach waits for texts in any order, since columns share lines.
func awaitEach(pane fixture.Pane, texts ...string) {
	pane.Until(strings.Join(texts, ", "), func(screen string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

func TestCommentsFollowTheirLinesAndAreSentAsOnePrompt(t *testing.T) {
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	home := newHome(t, fixture.ControlOn)
	home.Worktree("app", "login", "login")
	home.Write("login/auth.go", "one\ntwo\nthree\n")
	home.Git("login", "add", ".")
	home.Git("login", "commit", "-qm", "Add the login")
	home.Write("login/résumé.md", "⚠️ first\r\n\x1b[2J\u202esecond\r\n")
	claude := home.StartClaude("login")
	plugin := claude.StartControl()
	pane := open(t, home, 120, 30, "reconciler watch")
	pane.Await("login")
	pane.Press("D")
	awaitEach(pane, "2 files and 1 commit against main", "résumé.md", "+three", "Add the login")
	pane.Press("Enter", "j", "c", "Rename it", "Enter", "j", "c", "A mistake", "Enter", "]")
	awaitEach(pane, "+⚠️ first", "Comments 2", "+<U+001B>[2J<U+202E>second")
	pane.Press("c", "Half a thou")

	claude.SetStatus("busy", "")
	pane.Await("login working")
	home.Write("login/auth.go", "zero\none\ntwo\nthree\n")
	claude.SetStatus("idle", "")
	pane.Await("auth.go:3 Rename it", "résumé.md:1: Half a thou")
	pane.Press("ght", "Enter", "q", "q")
	pane.Await("You would lose 3 comments")
	pane.Press("n", "D")
	pane.Await("Files 1/2", "Comments 3")
	pane.Press("Tab", "c", " now", "Enter", "j", "d")
	pane.Await("Comments 2/2", "Deleted 1 comment")

	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "ls"})
	pane.Press("s")
	pane.Await("They cannot be sent from here", "waiting for an answer")
	plugin.Withdraw("r1")
	claude.SetStatus("idle", "")
	pane.Await("enter send")
	pane.Press("Enter")
	if screen := pane.Await("Sent 2 comments to login"); strings.Contains(screen, "Comments") {
		t.Errorf("the comments remain:\n%s", screen)
	}
	const want = "\n\nauth.go:3\n> two\nRename it now\n\nrésumé.md:1\n> ⚠️ first\nHalf a thought"
	if got := plugin.Taken(); len(got) != 1 || !strings.HasSuffix(got[0].Text, want) {
		t.Errorf("the agent got %+v, want one prompt that ends in %q", got, want)
	}
}

func TestCommentsOnALongDiffAreCopiedWithControlOff(t *testing.T) {
	home := newHome(t, "")
	home.Declare("a", agent.Idle)
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "line %d of many\n", i+1)
	}
	home.Write("app/long", text.String())
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("long")
	pane.Press("D")
	pane.Await("+line 1 of many")
	pane.Press("Enter", "G", "c", "Too long", "Enter")
	pane.Await("+line 20000 of many", "┃ Too long")
	pane.Press("s")
	pane.Await("control is off", "c copy")
	pane.Press("c")
	pane.Await("tmux's paste buffer")
	if got, want := pane.Run("show-buffer"), "long:20000\n> line 20000 of many\nToo long"; !strings.HasSuffix(got, want) {
		t.Errorf("tmux has %q, want it to end in %q", got, want)
	}
}
