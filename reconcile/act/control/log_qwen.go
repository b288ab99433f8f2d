package control

import (
	"encoding/json"
	"slices"

	"reconciler/reconcile/agent"
)

type qwenEntry struct {
	Type    string `json:"type"`
	Message struct {
		Parts []struct {
			Text    string `json:"text"`
			Thought bool   `json:"thought"`
			Call    *struct {
				ID   string          `json:"id"`
				Name string          `json:"name"`
				Args json.RawMessage `json:"args"`
			} `json:"functionCall"`
			Response struct {
				ID string `json:"id"`
			} `json:"functionResponse"`
		} `json:"parts"`
	} `json:"message"`
}

func readQwenLog(_ agent.Agent, path string) view {
	var t turn
	for entry := range entriesBackward[qwenEntry](path) {
		for _, p := range slices.Backward(entry.Message.Parts) {
			switch {
			case entry.Type != "assistant":
				t.settle(p.Response.ID)
			case p.Call != nil:
				t.call(p.Call.ID, p.Call.Name, p.Call.Args)
			case !p.Thought:
				t.Reply = p.Text + t.Reply
			}
		}
		if entry.Type == "assistant" {
			break
		}
	}
	return t.view
}
