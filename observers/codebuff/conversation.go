package codebuff

import (
	"encoding/json"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn}
}

func lastTurn(_ agent.Agent, path string) conversation.Turn {
	var messages []struct {
		Variant string `json:"variant"`
		Error   string `json:"userError"`
		Blocks  []struct {
			Type    string               `json:"type"`
			Content conversation.Content `json:"content"`
			ID      string               `json:"toolCallId"`
			Tool    string               `json:"toolName"`
			Input   json.RawMessage      `json:"input"`
		} `json:"blocks"`
	}
	data, _ := fileio.Read(path, conversation.Reach)
	_ = json.Unmarshal(fileio.TrimBOM(data), &messages) // what cannot be read is left out
	var t conversation.Turn
	for _, m := range slices.Backward(messages) {
		if m.Variant != "ai" {
			continue
		}
		t.Error = m.Error
		for _, block := range m.Blocks {
			if block.Type == "text" {
				t.Reply = block.Content.Text()
			} else if block.Type == "tool" && block.Tool == "ask_user" { // an answered one has another type
				t.AddCall(block.ID, block.Tool, block.Input)
			}
		}
		break
	}
	return t
}
