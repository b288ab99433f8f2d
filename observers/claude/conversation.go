package claude

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn, Lag: 250 * time.Millisecond, Queued: queuedSince}
}

// titleReach is how far back Claude's title is sought. Claude writes it again with each prompt.
const titleReach = 512 << 10

type proseLine struct {
	Timestamp lenient.Time `json:"timestamp"`
	Title     string       `json:"aiTitle"`
	Operation string       `json:"operation"`
	Type      string       `json:"type"`
	CallID    string       `json:"toolUseId"`
	IsMeta    bool         `json:"isMeta"`
	IsSummary bool         `json:"isCompactSummary"`
	IsError   bool         `json:"isApiErrorMessage"`
	Message   struct {
		ID      string               `json:"id"`
		Content conversation.Content `json:"content"`
	} `json:"message"`
}

// isPrompt tells a person's prompt from what Claude writes in their name: results, commands and marks.
func (l proseLine) isPrompt() bool {
	text := l.Message.Content.Text()
	isMark := strings.HasPrefix(text, "<") || strings.HasPrefix(text, "[Request interrupted")
	return l.Type == "user" && !l.IsMeta && !l.IsSummary && text != "" && !isMark
}

func lastTurn(a agent.Agent, path string) conversation.Turn {
	var seen conversation.Turn
	if a.State != agent.Working {
		seen = lastMessage(path)
	}
	if a.NeedsPerson() {
		seen.Requests = append(seen.Requests, subagentRequests(a, path)...)
	}
	for line := range tail.WholeLines(path, titleReach) {
		var entry proseLine
		if bytes.Contains(line, []byte(`"ai-title"`)) && lenient.Decode(line, &entry) && entry.Title != "" {
			seen.Title = entry.Title
			break
		}
	}
	return seen
}

// lastMessage reads the model's last message since the prompt, which has a line for each of its parts.
func lastMessage(path string) conversation.Turn {
	var t conversation.Turn
	var messageID string
	for entry := range conversation.Backward[proseLine](path) {
		parts := entry.Message.Content
		switch {
		case entry.Type == "call-started":
			t.CloseCall(entry.CallID)
		case entry.isPrompt():
			return t
		case entry.IsError && messageID == "":
			t.Error = cmp.Or(t.Error, parts.Text())
		case entry.Type == "user":
			for _, p := range parts {
				t.CloseCall(p.ToolUseID)
			}
		case entry.Type != "assistant":
		case messageID != "" && entry.Message.ID != messageID:
			return t
		default:
			messageID = cmp.Or(entry.Message.ID, "unnamed")
			t.Reply = strings.TrimSpace(parts.Text() + "\n\n" + t.Reply)
			for _, p := range slices.Backward(parts) {
				if p.Type == "tool_use" && p.Name != "Agent" { // that call stays open while its subagent asks
					t.AddCall(p.ID, p.Name, p.Input)
				}
			}
			if len(t.Requests) > 0 && t.Requests[0].Tool == "ExitPlanMode" {
				t.Requests[0].Kind = conversation.KindPlan
			}
		}
	}
	return t
}

// subagentRequests reads the logs of the subagents that have written since the agent started.
func subagentRequests(a agent.Agent, path string) []conversation.Call {
	var requests []conversation.Call
	dir := filepath.Join(strings.TrimSuffix(path, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".jsonl" && info.ModTime().After(a.StartedAt) {
			requests = append(requests, lastMessage(filepath.Join(dir, entry.Name())).Requests...)
		}
	}
	return requests
}

func queuedSince(path string, since time.Time) bool {
	for entry := range conversation.Backward[proseLine](path) {
		if entry.Operation == "enqueue" {
			return !entry.Timestamp.Before(since.Truncate(time.Millisecond))
		}
	}
	return false
}
