package conversation

import (
	"cmp"
	"slices"

	"reconciler/reconcile/agent"
)

type message struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
	Stop    string  `json:"stopReason"`
	Error   string  `json:"errorMessage"`
	CallID  string  `json:"toolCallId"`
}

// ReadMessages reads a log that has a whole message on each line, bare or under "message", as those
// of several tools do.
func ReadMessages(_ agent.Agent, path string) Turn {
	type messageEntry struct {
		message
		Nested *message `json:"message"`
	}
	var t Turn
	for entry := range Backward[messageEntry](path) {
		m := cmp.Or(entry.Nested, &entry.message)
		t.CloseCall(m.CallID)
		for _, p := range slices.Backward(m.Content) {
			t.CloseCall(p.ToolUseID)
			switch p.Type {
			case "toolCall":
				t.AddCall(p.ID, p.Name, p.Arguments)
			case "tool_use":
				t.AddCall(p.ID, p.Name, p.Input)
			}
		}
		if m.Stop == "error" {
			t.Error = m.Error
		}
		if m.Role == "assistant" {
			t.Reply = m.Content.Text()
			break
		}
		if m.Role == "user" && m.Content.Text() != "" {
			break
		}
	}
	return t
}
