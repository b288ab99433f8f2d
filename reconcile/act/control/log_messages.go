package control

import (
	"cmp"
	"slices"

	"reconciler/reconcile/agent"
)

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
	CallID  string  `json:"toolCallId"`
}

// readMessageLog reads a log that has a whole message on each line, bare or under "message", as those
// of Pi, Vibe and Droid do.
func readMessageLog(_ agent.Agent, path string) view {
	type messageEntry struct {
		message
		Nested *message `json:"message"`
	}
	var t turn
	for entry := range entriesBackward[messageEntry](path) {
		m := cmp.Or(entry.Nested, &entry.message)
		t.settle(m.CallID)
		for _, p := range slices.Backward(m.Content) {
			switch t.settle(p.ToolUseID); p.Type {
			case "toolCall":
				t.call(p.ID, p.Name, p.Arguments)
			case "tool_use":
				t.call(p.ID, p.Name, p.Input)
			}
		}
		if m.Role == "assistant" {
			t.Reply = m.Content.text()
			break
		}
	}
	return t.view
}
