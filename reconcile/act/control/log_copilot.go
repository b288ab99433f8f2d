package control

import (
	"encoding/json"
	"slices"

	"reconciler/reconcile/agent"
)

type copilotEntry struct {
	Type string `json:"type"`
	// Subagent is absent from the main agent's events.
	Subagent json.RawMessage `json:"agentId"`
	Data     struct {
		Content content `json:"content"`
		CallID  string  `json:"toolCallId"`
		Calls   []struct {
			ID        string          `json:"toolCallId"`
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"toolRequests"`
	} `json:"data"`
}

func readCopilotLog(_ agent.Agent, path string) view {
	var t turn
	for entry := range entriesBackward[copilotEntry](path) {
		switch entry.Type {
		case "tool.execution_complete":
			t.settle(entry.Data.CallID)
		case "assistant.message":
			for _, c := range slices.Backward(entry.Data.Calls) {
				t.call(c.ID, c.Name, c.Arguments)
			}
			if entry.Subagent == nil {
				t.Reply = entry.Data.Content.text()
				return t.view
			}
		}
	}
	return t.view
}
