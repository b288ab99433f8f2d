package plugins

import (
	"encoding/json"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// call plays "HOOK JSON" in the first turn of session s, with prose in each argument that can have it.
func (h *host) call(text string) {
	h.t.Helper()
	hook, extra, _ := strings.Cut(text, " ")
	arguments := fields{"session_id": "s", "turn_id": "t1", "platform": "cli"}
	for _, name := range strings.Fields("user_message assistant_response command description prompt args result reason") {
		arguments[name] = canary
	}
	if extra != "" {
		fixture.Must(h.t, json.Unmarshal([]byte(extra), &arguments))
	}
	h.event(hook, arguments)
}

func TestHermesTurns(t *testing.T) {
	t.Parallel()
	// Each story begins in a turn. A step is a call, and what is then shown.
	for name, steps := range map[string][][2]string{
		"completed":   {{`on_session_end {"completed": true}`, "idle completed"}},
		"interrupted": {{`on_session_end {"completed": false, "interrupted": true}`, "idle interrupted"}},
		"failed":      {{`on_session_end {"failed": true}`, "idle failed"}},
		"an older approval, which names no session": {
			{`pre_approval_request {"session_id": null, "turn_id": null, "session_key": "default", "surface": "cli"}`, "needs_input permission"},
			{`post_tool_call {"tool_name": "read_file", "tool_call_id": "other"}`, "needs_input permission"},
			{`post_approval_response {"session_id": null, "turn_id": null, "surface": "cli", "choice": "deny"}`, "working"},
		},
		"a model approves": {{`pre_approval_request {"surface": "smart"}`, "working"}},
		"a question, told both ways": {
			{`pre_tool_call {"tool_name": "clarify", "tool_call_id": "c"}`, "needs_input question"},
			{`on_human_input_request {"kind": "clarify", "request_id": "r"}`, "needs_input question"},
			{`on_human_input_resolved {"request_id": "r"}`, "needs_input question"},
			{`post_tool_call {"tool_name": "clarify", "tool_call_id": "c"}`, "working"},
		},
		"an interrupt closes a prompt": {
			{`on_human_input_request {"kind": "sudo", "request_id": "r"}`, "needs_input permission"},
			{`on_session_end {"interrupted": true}`, "idle interrupted"},
		},
		"retries, then a fallback": {
			{`api_request_error {"retryable": true, "retry_count": 0, "max_retries": 3}`, "working"},
			{`api_request_error {"retryable": true, "retry_count": 2, "max_retries": 3}`, "idle failed"},
			{`pre_api_request`, "working"},
			{`api_request_error {"retryable": false}`, "idle failed"},
		},
		"a background review restarts nothing": {
			{`on_session_end {"completed": true}`, "idle completed"},
			{`pre_llm_call {"turn_id": "review", "parent_session_id": "s"}`, "idle completed"},
			{`pre_api_request`, "idle completed"},
			{`pre_tool_call {"tool_name": "clarify"}`, "idle completed"},
		},
		"a subagent": {
			{`subagent_start {"session_id": null, "parent_session_id": "s", "child_session_id": "kid"}`, "working +"},
			{`pre_llm_call {"session_id": "kid", "turn_id": "k", "platform": "subagent"}`, "working +"},
			{`pre_approval_request {"session_id": "kid", "turn_id": "k", "surface": "cli"}`, "needs_input permission +"},
			{`post_approval_response {"session_id": "kid", "turn_id": "k"}`, "working +"},
			{`api_request_error {"session_id": "kid", "turn_id": "k", "retryable": false}`, "working +"},
			{`on_session_end {"session_id": "kid", "turn_id": "k", "completed": true}`, "working"},
			{`subagent_stop {"session_id": null, "parent_session_id": "s", "child_session_id": "kid"}`, "working"},
		},
		"compression renames the session": {{`on_session_end {"session_id": "s2", "completed": true}`, "idle completed"}},
		"/new": {
			{`on_session_end {"completed": true}`, "idle completed"},
			{`on_session_finalize`, "idle completed"},
			{`on_session_reset {"session_id": "s2"}`, "idle"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newMachine(t, "hermes").open()
			h.call("pre_llm_call")
			h.shows("working")
			for _, step := range steps {
				h.call(step[0])
				h.shows(step[1])
			}
			h.sentNoProse()
		})
	}
}

func TestAHermesGatewayListsTheLocalSessionsOfEveryProfile(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "hermes").open("gateway")
	h.play(fields{"via": "factory", "profile": "work"})
	h.shows()
	h.call("pre_llm_call")
	h.call(`pre_llm_call {"session_id": "chat", "turn_id": "c", "platform": "telegram"}`)
	h.call(`pre_approval_request {"session_id": null, "turn_id": null, "session_key": "telegram:1", "surface": "gateway"}`)
	h.play(fields{"via": "event", "type": "pre_llm_call", "profile": "work", "payload": fields{"session_id": "w", "platform": "tui"}})
	h.call(`on_session_end {"completed": true}`)
	h.shows("idle completed", "working")
	h.call("on_session_finalize")
	h.shows("working")
}

func TestHermesIsListedWhereItsToolsWork(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "hermes")
	m.Env = append(m.Env, "TERMINAL_CWD="+m.Worktree("project", "moved", "eng-1"))
	m.open("-w").call("pre_llm_call")
	if got := m.Only().Worktree.Branch; got != "eng-1" {
		t.Errorf("the branch is %q", got)
	}
}
