package copilot

import (
	"cmp"
	"encoding/json"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn}
}

type proseLine struct {
	Type string `json:"type"`
	// Subagent is absent from the main agent's events.
	Subagent json.RawMessage `json:"agentId"`
	Data     struct {
		Content conversation.Content `json:"content"`
		Message string               `json:"message"`
		CallID  string               `json:"toolCallId"`
		Calls   []struct {
			ID        string          `json:"toolCallId"`
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"toolRequests"`
	} `json:"data"`
}

func lastTurn(_ agent.Agent, path string) conversation.Turn {
	var t conversation.Turn
	for entry := range conversation.Backward[proseLine](path) {
		switch entry.Type {
		case "user.message":
			if entry.Subagent == nil {
				return t
			}
		case "session.error":
			if entry.Subagent == nil {
				t.Error = cmp.Or(t.Error, entry.Data.Message)
			}
		case "tool.execution_complete":
			t.CloseCall(entry.Data.CallID)
		case "assistant.message":
			for _, c := range slices.Backward(entry.Data.Calls) {
				t.AddCall(c.ID, c.Name, c.Arguments)
			}
			if entry.Subagent == nil {
				t.Reply = entry.Data.Content.Text()
				return t
			}
		}
	}
	return t
}
