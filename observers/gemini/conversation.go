package gemini

import (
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
	for entry := range conversation.Backward[proseLine](path) {
		if entry.Type == "gemini" {
			return conversation.Turn{Reply: entry.Content.Text()}
		}
	}
	return conversation.Turn{}
}
