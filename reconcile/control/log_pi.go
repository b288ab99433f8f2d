package control

import (
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
)

type piEntry struct {
	Message struct {
		Role    string  `json:"role"`
		CallID  string  `json:"toolCallId"`
		Content content `json:"content"`
	} `json:"message"`
}

func findPiLog(a agent.Agent, roots []string) string {
	if !filepath.IsLocal(a.SessionID()) {
		return ""
	}
	return inAnyFolder(roots, "sessions", "*_"+quoteGlob(a.SessionID())+".jsonl")
}

func readPiLog(_ agent.Agent, path string) view {
	var t turn
	for entry := range entriesBackward[piEntry](path) {
		switch message := entry.Message; message.Role {
		case "toolResult":
			t.settle(message.CallID)
		case "assistant":
			for _, p := range slices.Backward(message.Content) {
				if p.Type == "toolCall" {
					t.call(p.ID, p.Name, p.Arguments)
				}
			}
			t.Reply = message.Content.text()
			return t.view
		}
	}
	return t.view
}
