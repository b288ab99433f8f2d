package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
)

// titleReach is how far back Claude's title is sought. Claude writes it again with each prompt.
const titleReach = 512 << 10

type claudeEntry struct {
	Type    string `json:"type"`
	CallID  string `json:"toolUseId"`
	Message struct {
		ID      string  `json:"id"`
		Content content `json:"content"`
	} `json:"message"`
}

func readClaudeLog(a agent.Agent, path string) view {
	var seen view
	if a.State != agent.Working {
		seen = lastClaudeMessage(path)
	}
	if a.NeedsPerson() {
		seen.Requests = append(seen.Requests, claudeSubagentRequests(a, path)...)
	}
	for line := range linesBackward(path, titleReach) {
		var entry struct {
			Title string `json:"aiTitle"`
		}
		if bytes.Contains(line, []byte(`"ai-title"`)) && json.Unmarshal(line, &entry) == nil && entry.Title != "" {
			seen.Title = entry.Title
			break
		}
	}
	return seen
}

// lastClaudeMessage reads the model's last message, which has a line for each of its parts.
func lastClaudeMessage(path string) view {
	var t turn
	var messageID string
	for entry := range entriesBackward[claudeEntry](path) {
		parts := entry.Message.Content
		switch {
		case entry.Type == "call-started":
			t.settle(entry.CallID)
		case entry.Type == "user":
			for _, p := range parts {
				t.settle(p.ToolUseID)
			}
		case entry.Type != "assistant":
		case messageID != "" && entry.Message.ID != messageID:
			return t.view
		default:
			messageID = cmp.Or(entry.Message.ID, "unnamed")
			t.Reply = strings.TrimSpace(parts.text() + "\n\n" + t.Reply)
			for _, p := range slices.Backward(parts) {
				if p.Type == "tool_use" && p.Name != "Agent" { // that call stays open while its subagent asks
					t.call(p.ID, p.Name, p.Input)
				}
			}
			if len(t.Requests) > 0 && t.Requests[0].Tool == "ExitPlanMode" {
				t.Requests[0].Kind = KindPlan
			}
		}
	}
	return t.view
}

// claudeSubagentRequests reads the logs of the subagents that have written since the agent started.
func claudeSubagentRequests(a agent.Agent, path string) []call {
	var requests []call
	dir := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" && info.ModTime().After(a.StartedAt) {
			requests = append(requests, lastClaudeMessage(filepath.Join(dir, entry.Name())).Requests...)
		}
	}
	return requests
}

func claudeQueuedSince(path string, since time.Time) bool {
	type queueEntry struct {
		Operation string    `json:"operation"`
		Timestamp time.Time `json:"timestamp"`
	}
	for entry := range entriesBackward[queueEntry](path) {
		if entry.Operation == "enqueue" {
			return !entry.Timestamp.Before(since.Truncate(time.Millisecond))
		}
	}
	return false
}
