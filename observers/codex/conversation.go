package codex

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{LastTurn: lastTurn}
}

type proseLine struct {
	Type    string `json:"type"`
	Payload struct {
		Type      string               `json:"type"`
		Role      string               `json:"role"`
		Content   conversation.Content `json:"content"`
		Name      string               `json:"name"`
		CallID    string               `json:"call_id"`
		Arguments json.RawMessage      `json:"arguments"`
		Input     json.RawMessage      `json:"input"`
		Output    conversation.Content `json:"output"`
		Error     struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"payload"`
}

func lastTurn(a agent.Agent, path string) conversation.Turn {
	var t conversation.Turn
	if a.State != agent.Working {
		readTurn(&t, path)
	}
	// Codex's terminal asks whether to carry out a plan once the turn that proposed it is over.
	if _, plan, proposed := strings.Cut(t.Reply, "<proposed_plan>"); proposed && len(t.Requests) == 0 {
		plan, _, _ = strings.Cut(plan, "</proposed_plan>")
		input, _ := json.Marshal(strings.TrimSpace(plan))
		t.Requests = []conversation.Call{{Kind: conversation.KindPlan, Input: input}}
	}
	t.Title = titleOf(path, a.SessionID())
	return t
}

func readTurn(t *conversation.Turn, path string) {
	cutShort := false
	for entry := range conversation.Backward[proseLine](path) {
		p := entry.Payload
		switch p.Type {
		case "task_complete", "turn_complete", "turn_aborted":
			t.Error, cutShort = p.Error.Message, p.Error.Message != "" || p.Type == "turn_aborted"
		case "task_started", "turn_started":
			if cutShort || len(t.Requests) > 0 { // otherwise it had no reply to give, as with /compact
				return
			}
		case "function_call_output", "custom_tool_call_output":
			t.CloseCall(p.CallID)
		case "function_call":
			t.AddCall(p.CallID, p.Name, p.Arguments)
		case "custom_tool_call":
			t.AddCall(p.CallID, p.Name, p.Input)
		case "message":
			if p.Role == "assistant" {
				t.Reply = p.Content.Text()
				return
			}
		}
	}
}

// titleOf reads the index in the CODEX_HOME that holds a rollout, at sessions/YYYY/MM/DD.
func titleOf(rollout, thread string) string {
	type indexEntry struct {
		ID   string `json:"id"`
		Name string `json:"thread_name"`
	}
	for line := range tail.WholeLines(filepath.Join(rollout, "../../../../../session_index.jsonl"), fileio.Small) {
		var entry indexEntry
		if strings.Contains(string(line), thread) && json.Unmarshal(line, &entry) == nil && entry.ID == thread {
			return entry.Name
		}
	}
	return ""
}

// callOutput returns the result of a tool call, if the rollout has it yet.
func callOutput(path, callID string) (output string, found bool) {
	for entry := range conversation.Backward[proseLine](path) {
		if entry.Payload.CallID == callID {
			return entry.Payload.Output.Text(), entry.Payload.Type == "function_call_output"
		}
	}
	return "", false
}
