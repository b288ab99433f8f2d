package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// A story has a line for each event: "EVENT [PAYLOAD] => what is then shown". Its name begins with the tool's.
var stories = map[string]string{
	"mytool: a turn": `
		session-start => idle
		prompt-submit => working
		pre-tool-use => working
		notification => needs_input
		post-tool-use => working
		stop => idle completed
		session-end => gone`,
	"mytool: first seen in mid-turn":  `post-tool-use => working`,
	"mytool: an unknown event":        "prompt-submit => working\nStop => working",
	"mytool: turns are not announced": "stop => idle completed\npre-tool-use => working",
	"mytool: stragglers and repeats": `
		prompt-submit => working
		stop => idle completed
		post-tool-use => idle completed
		pre-tool-use => idle completed
		stop => idle completed
		session-start => idle completed`,
	"mytool: notifications": `
		prompt-submit => working
		notification {"notification_type": "auth_success"} => working
		notification {"notification_type": "elicitation_dialog"} => needs_input question
		notification => needs_input question
		stop => idle completed
		notification {"notification_type": "idle_prompt"} => idle completed`,
	"mytool: parallel calls": `
		pre-tool-use {"tool_name": "bash"} => working
		notification {"notification_type": "permission_prompt", "tool_use_id": "1"} => needs_input permission
		pre-tool-use {"tool_name": "read"} => needs_input permission
		post-tool-use {"tool_name": "read"} => needs_input permission
		post-tool-use {"tool_name": "bash", "tool_use_id": "2"} => needs_input permission
		post-tool-use {"tool_name": "bash", "agent_id": "kid"} => needs_input permission
		post-tool-use {"tool_name": "bash", "tool_use_id": "1"} => working`,
	"mytool: a call that has ended is not the one that waits": `
		pre-tool-use {"tool_name": "read"} => working
		post-tool-use {"tool_name": "read"} => working
		notification => needs_input
		post-tool-use {"tool_name": "bash"} => working`,
	"mytool: subagents": `
		pre-tool-use => working
		stop {"agent_id": "kid"} => working
		notification {"agent_id": "kid"} => needs_input
		prompt-submit {"agent_id": "other"} => needs_input
		post-tool-use {"agent_id": "kid"} => working
		stop => idle completed
		post-tool-use {"agent_id": "kid"} => idle completed`,
	"mytool: an event that starts after the session's end": `
		prompt-submit => working
		session-end => gone
		stop => gone
		post-tool-use => gone
		stop => gone`,
	"mytool: a session that is resumed at once": `
		prompt-submit => working
		session-end => gone
		prompt-submit => working
		stop => idle completed`,
	"mytool: compaction": `
		prompt-submit => working
		session-start {"source": "compact"} => working`,
	"claude: only a question's PreToolUse waits": `
		UserPromptSubmit => working
		PreToolUse {"tool_name": "Bash"} => working
		PreToolUse {"tool_name": "AskUserQuestion"} => needs_input question
		StopFailure => idle failed`,
	"claude: run by Cursor or Grok": `
		UserPromptSubmit => working
		Stop {"cursor_version": "2.1"} => working
		Stop {"workspaceRoot": "/src"} => working`,
	"gemini: a turn": `
		SessionStart {"source": "startup"} => idle
		BeforeAgent => working
		Notification {"notification_type": "ToolPermission", "details": {"type": "exec"}} => needs_input permission
		AfterTool {"tool_name": "run_shell_command"} => working
		Notification {"notification_type": "ToolPermission", "details": {"type": "ask_user"}} => needs_input question
		AfterTool {"tool_name": "ask_user"} => working
		AfterAgent => idle completed`,
	"gemini: /clear, with the old session's end coming late": `
		AfterAgent => idle completed
		SessionStart {"session_id": "new", "source": "clear"} => idle
		SessionEnd => idle
		SessionEnd {"session_id": "new"} => unknown`,
	"qwen: approval, Esc and an error": `
		SessionStart => idle
		UserPromptSubmit => working
		PermissionRequest {"tool_name": "run_shell_command"} => needs_input permission
		Notification {"notification_type": "permission_prompt"} => needs_input permission
		PreToolUse {"tool_name": "run_shell_command"} => working
		Stop {"stop_hook_active": true} => idle completed
		Notification {"notification_type": "idle_prompt"} => idle completed
		UserPromptSubmit => working
		PermissionRequest {"tool_name": "ask_user_question"} => needs_input question
		Notification {"notification_type": "idle_prompt"} => idle interrupted
		UserPromptSubmit => working
		StopFailure => idle failed
		Notification {"notification_type": "idle_prompt"} => idle failed`,
	"copilot: a turn": `
		UserPromptSubmit => working
		SessionStart => working
		Notification {"session_id": null, "sessionId": "s", "notification_type": "permission_prompt"} => needs_input permission
		PostToolUseFailure {"tool_name": "Bash"} => working
		Notification {"notification_type": "shell_completed"} => working
		Stop => idle completed
		PostToolUse => idle completed`,
	"copilot: an error that it recovers from": `
		UserPromptSubmit => working
		ErrorOccurred {"recoverable": true} => idle failed
		PostToolUse => working
		Stop => idle completed`,
	"vibe: 2.18": `
		before_tool {"tool_name": "ask_user_question", "parent_session_id": null} => needs_input question
		after_tool {"tool_name": "ask_user_question"} => working
		post_agent_turn {"session_id": "kid", "parent_session_id": "s"} => working
		post_agent_turn => idle completed
		before_tool {"tool_name": "bash"} => working`,
	"vibe: a compaction, and a subagent after it": `
		pre_tool {"session_id": "1-a"} => working
		post_agent {"session_id": "2-a", "parent_session_id": "1-a"} => idle completed
		pre_tool {"session_id": "2-a", "parent_session_id": "1-a"} => working
		post_agent {"session_id": "3-b", "parent_session_id": "2-a"} => working`,
	"goose: a Stop hook resumes the turn": `
		SessionStart => idle
		UserPromptSubmit => working
		Stop => idle completed
		PreToolUse => working`,
	"cursor: each end of a turn": `
		sessionStart {"cursor_version": "2.4"} => idle
		beforeSubmitPrompt => working
		stop {"status": "aborted"} => idle interrupted
		beforeSubmitPrompt => working
		stop {"status": "error"} => idle failed
		beforeSubmitPrompt => working
		stop {"status": "completed"} => idle completed`,
	"droid: at a terminal": `
		SessionStart => idle
		UserPromptSubmit => working
		Notification {"notification_type": "permission_prompt"} => needs_input permission
		PostToolUse => working
		Notification {"notification_type": "idle_prompt"} => idle interrupted`,
	"vibe: 2.21": "pre_tool => working\npost_tool => working\npost_agent => idle completed",
	"vibe: 3.1": `
		session_start => idle
		pre_agent => working
		pre_tool {"tool_name": "file_system.bash", "tool_call_id": "1"} => working
		notification {"notification_type": "approval_requested", "tool_name": "file_system.bash"} => needs_input permission
		pre_llm {"session_id": "kid", "parent_session_id": "s"} => needs_input permission
		pre_agent {"session_id": "grandchild", "parent_session_id": "kid"} => needs_input permission
		pre_llm => working
		pre_tool {"tool_name": "ui.ask_user_question"} => needs_input question
		notification {"notification_type": "question_asked"} => needs_input question
		post_tool {"tool_name": "ui.ask_user_question"} => working
		notification {"notification_type": "turn_failed"} => idle failed
		pre_agent => working
		notification {"notification_type": "turn_completed"} => idle completed
		session_end => unknown`,
	"pool: a turn": `
		SessionStart => idle
		UserPromptSubmit => working
		PreToolUse {"tool_name": "question"} => needs_input question
		PostToolUse {"tool_name": "question"} => working
		Stop => idle completed`,
}

const canary = "CANARY-prose"

func TestStories(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tool, _, _ := strings.Cut(name, ":")
			h := fixture.NewHome(t)
			s := h.Start(tool, h.Repo("app", "acme/app"))
			var id agent.ID
			for line := range strings.Lines(strings.TrimSpace(story)) {
				call, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
				event, extra, _ := strings.Cut(call, " ")
				s.Hook(tool, event, withProse(t, s.Dir, cmp.Or(extra, "{}")))
				got := agent.Agent{ID: id, Status: agent.Status{State: agent.Gone}}
				if want != "gone" || len(h.Who().Agents) > 0 {
					got = h.Only()
				}
				if id = cmp.Or(id, got.ID); fixture.Words(got.Status) != want || got.ID != id {
					t.Fatalf("after %s: %s is %q, want %s to be %q", call, got.ID, fixture.Words(got.Status), id, want)
				}
				if found := fixture.Finish(t, h.Command("grep", "-r", canary, ".local")); found.Stdout != "" {
					t.Fatalf("prose was stored: %s", found.Stdout)
				}
			}
		})
	}
}

func withProse(t *testing.T, dir, extra string) string {
	payload := fixture.Fields{"session_id": "s", "cwd": dir, "tool_input": fixture.Fields{"command": canary}}
	for _, name := range strings.Fields("prompt message title reason error tool_response tool_output prompt_response last_assistant_message") {
		payload[name] = canary
	}
	fixture.Must(t, json.Unmarshal([]byte(extra), &payload))
	return fixture.JSON(t, payload)
}

func TestHooksThatFinishOutOfOrder(t *testing.T) {
	for _, c := range []struct {
		name          string
		written, late catalogue.Signal
		by            time.Duration
		want          string
	}{
		{"an overtaken prompt", catalogue.TurnCompleted, catalogue.TurnStart, time.Millisecond, "idle completed"},
		{"the clock was set back", catalogue.TurnCompleted, catalogue.TurnStart, time.Hour, "working"},
		{"a failure behind its idle reminder", catalogue.Ready, catalogue.TurnFailed, time.Millisecond, "idle failed"},
	} {
		r, now := &records.Record{}, time.Now()
		apply(r, catalogue.TurnStart, &payload{}, now.Add(-time.Minute))
		apply(r, c.written, &payload{}, now)
		if apply(r, c.late, &payload{}, now.Add(-c.by)); fixture.Words(r.Status) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, fixture.Words(r.Status), c.want)
		}
	}
}

func TestSubagentsAreBoundedAndOnlyBackgroundOnesOutliveTheTurn(t *testing.T) {
	r, now := &records.Record{}, time.Now()
	for i := range maxSubagents + 5 {
		apply(r, catalogue.SubagentStart, &payload{AgentID: fmt.Sprint(i)}, now)
	}
	if len(r.Turn.Subagents) != maxSubagents {
		t.Errorf("%d subagents are kept", len(r.Turn.Subagents))
	}
	apply(r, catalogue.TurnCompleted, &payload{BackgroundTasks: []task{{ID: "7"}}}, now)
	if _, kept := r.Turn.Subagents["7"]; !kept || len(r.Turn.Subagents) != 1 {
		t.Errorf("after the turn: %v", r.Turn.Subagents)
	}
}

// A misspelt signal in the catalogue would otherwise be an event that silently does nothing.
func TestEveryCatalogueEventIsUnderstood(t *testing.T) {
	for _, tool := range catalogue.All() {
		for _, event := range tool.Hooks.Events {
			_, known := next(&records.Record{}, event.Means, &payload{})
			if !known && !event.ForSubagents() && event.Means != catalogue.SessionEnd {
				t.Errorf("%s: %s means %q", tool.Name, event.Name, event.Means)
			}
		}
	}
}

func TestAnEventThatStartedBeforeTheSessionEndedIsIgnored(t *testing.T) {
	end := time.Now()
	for _, c := range []struct {
		name    string
		session string
		signal  catalogue.Signal
		after   time.Duration
		want    records.Outcome
	}{
		{"a prompt from before", "s", catalogue.TurnStart, -time.Second, records.Leave},
		{"a prompt from after", "s", catalogue.TurnStart, time.Millisecond, records.Write},
		{"a stop from just after", "s", catalogue.TurnCompleted, time.Second, records.Leave},
		{"a stop from long after", "s", catalogue.TurnCompleted, time.Minute, records.Write},
		{"another session's stop", "t", catalogue.TurnCompleted, -time.Second, records.Write},
	} {
		r := &records.Record{Ended: &records.Record{SessionID: "s", UpdatedAt: end}}
		if got := apply(r, c.signal, &payload{SessionID: c.session}, end.Add(c.after)); got != c.want {
			t.Errorf("%s: outcome %d, want %d", c.name, got, c.want)
		}
	}
}

func TestAPayloadIsReadAtTheToolsOwnPlaces(t *testing.T) {
	p, err := readPayload(`{"session_id": "kid", "roots": ["/src/app"], "cwd": "/elsewhere", "parent": {"id": "s"}}`)
	fixture.Must(t, err)
	if got, want := [3]string{p.Cwd, p.SessionID, p.AgentID}, [3]string{"/src/app", "s", "kid"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAToolsMarkRulesOutOnlyOtherToolsEvents(t *testing.T) {
	input := object{"cursor_version": json.RawMessage(`"2.1"`)}
	for tool, want := range map[string]bool{"claude": true, "cursor": false} {
		if got := input.sentByOther(tool); got != want {
			t.Errorf("%s: got %t", tool, got)
		}
	}
}
