package control

import (
	"encoding/json"

	"reconciler/reconcile/agent"
)

type poolEntry struct {
	Type string `json:"type"`
	Call struct {
		ID   string          `json:"id"`
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	} `json:"tool_call_parsed"`
	Result struct {
		ID string `json:"id"`
	} `json:"tool_call_result"`
	Message struct {
		Text string `json:"assistant_message"`
	} `json:"assistant_message_end"`
}

func readPoolLog(_ agent.Agent, path string) view {
	var t turn
	for entry := range entriesBackward[poolEntry](path) {
		switch entry.Type {
		case "tool_call.result":
			t.settle(entry.Result.ID)
		case "tool_call.parsed":
			t.call(entry.Call.ID, entry.Call.Name, entry.Call.Args)
		case "assistant_message.end":
			if t.Reply == "" {
				t.Reply = entry.Message.Text
			}
		case "session.input":
			return t.view
		}
	}
	return t.view
}
