package gemini

import (
	"cmp"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn}
}

// lastTurn finds no requests: Gemini logs a tool call only once it has ended.
func lastTurn(_ agent.Agent, path string) conversation.Turn {
	type proseLine struct {
		Type    string               `json:"type"`
		Content conversation.Content `json:"content"`
	}
	var t conversation.Turn
	for entry := range conversation.Backward[proseLine](path) {
		text := entry.Content.Text()
		switch {
		case entry.Type == "error":
			t.Error = cmp.Or(t.Error, text)
		case entry.Type == "gemini":
			t.Reply = text
			return t
		case entry.Type == "user" && text != "":
			return t
		}
	}
	return t
}
