package qwen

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
	System struct {
		Event struct {
			Error string `json:"error_message"`
			Name  string `json:"event.name"`
		} `json:"uiEvent"`
	} `json:"systemPayload"`
}

func lastTurn(a agent.Agent, path string) conversation.Turn {
	var t conversation.Turn
	for entry := range conversation.Backward[proseLine](path) {
		// Its requests on the side, such as for a title, log their errors too.
		if entry.System.Event.Name == "qwen-code.api_error" && a.LastTurn == agent.Failed {
			t.Error = cmp.Or(t.Error, entry.System.Event.Error)
		}
		for _, p := range slices.Backward(entry.Message.Parts) {
			switch {
			case entry.Type != "assistant":
				t.CloseCall(p.Response.ID)
			case p.Call != nil:
				t.AddCall(p.Call.ID, p.Call.Name, p.Call.Args)
			case !p.Thought:
				t.Reply = p.Text + t.Reply
			}
		}
		if entry.Type == "assistant" || entry.Type == "user" {
			break
		}
	}
	return t
}
