package pool

import (
	"cmp"
	"encoding/json"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn}
}

type proseLine struct {
	Type string `json:"type"`
	Call struct {
		ID   string          `json:"id"`
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	} `json:"tool_call_parsed"`
	Result struct {
		ID string `json:"id"`
	} `json:"tool_call_result"`
	// Error is shown whole, since its fields are not known.
	Error   json.RawMessage `json:"session_error"`
	Message struct {
		Text string `json:"assistant_message"`
	} `json:"assistant_message_end"`
}

func lastTurn(_ agent.Agent, path string) conversation.Turn {
	var t conversation.Turn
	for entry := range conversation.Backward[proseLine](path) {
		switch entry.Type {
		case "tool_call.result":
			t.CloseCall(entry.Result.ID)
		case "tool_call.parsed":
			t.AddCall(entry.Call.ID, entry.Call.Name, entry.Call.Args)
		case "assistant_message.end":
			if t.Reply == "" {
				t.Reply = entry.Message.Text
			}
		case "session.error":
			t.Error = cmp.Or(t.Error, conversation.Literal(entry.Error))
		case "session.input":
			return t
		}
	}
	return t
}
