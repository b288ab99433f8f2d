package control

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// findCodebuffLog looks beside the log that the agent has open, since no path names its session.
func findCodebuffLog(a agent.Agent) string {
	table := process.NewTable()
	all, _ := table.All()
	for _, info := range all {
		if !slices.Contains(a.PIDs, info.PID) && !slices.Contains(a.PIDs, info.Parent) { // a launcher's child writes it
			continue
		}
		for _, file := range table.OpenFiles(info.PID) {
			if filepath.Base(file) == "log.jsonl" {
				return filepath.Join(filepath.Dir(file), "chat-messages.json")
			}
		}
	}
	return ""
}

func readCodebuffLog(_ agent.Agent, path string) view {
	var messages []struct {
		Variant string `json:"variant"`
		Blocks  []struct {
			Type    string          `json:"type"`
			Content content         `json:"content"`
			ID      string          `json:"toolCallId"`
			Tool    string          `json:"toolName"`
			Input   json.RawMessage `json:"input"`
		} `json:"blocks"`
	}
	data, _ := fileio.Read(path, logReach)
	_ = json.Unmarshal(fileio.TrimBOM(data), &messages) // what cannot be read is left out
	var t turn
	for _, m := range slices.Backward(messages) {
		if m.Variant != "ai" {
			continue
		}
		for _, block := range m.Blocks {
			if block.Type == "text" {
				t.Reply = block.Content.text()
			} else if block.Type == "tool" && block.Tool == "ask_user" { // an answered one has another type
				t.call(block.ID, block.Tool, block.Input)
			}
		}
		break
	}
	return t.view
}
