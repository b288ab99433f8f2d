package watch

import (
	"fmt"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestAConversationOpensAtItsEndAndIsFoundBySearch(t *testing.T) {
	home := newHome(t, "")
	home.Chat("old", home.Path("billing")).Prompt("Hash the password").Reply("It is **hashed**.")
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	chat := home.Chat(claude.SessionID, claude.Dir)
	for i := range 40 {
		chat.Prompt(fmt.Sprintf("prompt %d.", i)).Reply(fmt.Sprintf("reply `%d`.", i))
	}
	chat.Call("Bash", fixture.Fields{"command": "go test ./..."})
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("working", "Bash ", ": go test ./...")

	pane.Press("c")
	pane.Await("Conversation", "reply 39.", "→ Bash: go test ./...")
	chat.Result(false).Reply("All pass.")
	pane.Await("→ Bash", "All pass.")
	pane.Press("g")
	pane.Await("prompt 16.") // The earlier ones are read meanwhile, and do not move it.
	pane.Until("the first prompt", func(screen string) bool {
		pane.Press("g")
		return strings.Contains(screen, "prompt 0.")
	})

	pane.Press("q", "f", "PASSWORD", "Enter")
	pane.Await("1 session", "billing", "You: Hash the password")
	pane.Press("Enter")
	pane.Await("Conversation · billing", "It is hashed.")
	pane.Press("q", "BTab")
	pane.Await("state", "working")
}
