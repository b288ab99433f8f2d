package hooks

import (
	"fmt"
	"slices"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// shows checks the statuses that `who` lists, in its order.
func shows(t *testing.T, h *fixture.Home, want ...string) []agent.Agent {
	t.Helper()
	agents := h.Who().Agents
	var got []string
	for _, a := range agents {
		got = append(got, fixture.Words(a.Status))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("who shows %q, want %q", got, want)
	}
	return agents
}

// child has a stand-in start a process of that name, which sends one hook and stays until it is ended.
func child(t *testing.T, h *fixture.Home, parent *fixture.StandIn, name, args, hook, payload string) (end func()) {
	t.Helper()
	dir := t.TempDir()
	script := h.Write(dir+"/"+name, fmt.Sprintf("#!/bin/sh\necho %s | %s hook %s\n: >\"$0.sent\"\nwhile [ -e \"$0.sent\" ]; do sleep 0.05; done\n",
		fixture.Quote(payload), fixture.Quote(fixture.Binary(t)), hook))
	sent := fixture.Quote(script + ".sent")
	parent.Do(fixture.Quote(script) + " " + args + " & until [ -e " + sent + " ]; do sleep 0.01; done")
	return func() { parent.Do("rm " + sent + "; wait") }
}

func TestWithAnEmptyPayloadTheProcessAndItsFolderStandIn(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	first, second := h.Start("script", h.Repo("app", "acme/app")), h.Start("script", "app")
	first.Hook("mytool", "prompt-submit", "{}")
	second.Hook("mytool", "stop", "")
	if got := shows(t, h, "idle completed", "working")[1]; got.PID != first.PID || got.Tool != "mytool" || got.Worktree.Repo != "acme/app" {
		t.Errorf("got %+v", got)
	}
	first.Kill()
	shows(t, h, "idle completed")
}

func TestOneProcessCanSendForSeveralSessions(t *testing.T) {
	t.Parallel()
	for tool, args := range map[string][]string{"mytool": nil, "copilot": {"--server"}} {
		h := fixture.NewHome(t)
		s := h.Start(tool, ".", args...)
		s.Hook(tool, "prompt-submit", `{"session_id": "a"}`)
		s.Hook(tool, "stop", `{"session_id": "b"}`)
		if got := shows(t, h, "idle completed", "working")[1].ID; got != agent.NewID(tool, "a") {
			t.Errorf("%s: the id is %s", tool, got)
		}
	}
}

func TestALateEndFromASessionsOldProcessSparesItsNewOne(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	old, resumed := h.Start("qwen", "."), h.Start("qwen", ".")
	old.Hook("qwen", "Stop", `{"session_id": "s"}`)
	resumed.Hook("qwen", "UserPromptSubmit", `{"session_id": "s"}`)
	old.Hook("qwen", "SessionEnd", `{"session_id": "s"}`)
	old.Kill()
	shows(t, h, "working")
}

func TestALauncherAndItsChildAreOneAgent(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ tool, args, event string }{{"gemini", "", "BeforeAgent"}, {"pool", "acp", "UserPromptSubmit"}} {
		h := fixture.NewHome(t)
		launcher := h.Start(c.tool, ".")
		before := h.Only()
		child(t, h, launcher, c.tool, c.args, c.tool+" "+c.event, `{"session_id": "s"}`)
		if got := shows(t, h, "working")[0]; got.ID != before.ID {
			t.Errorf("%s: the id changed from %s to %s", c.tool, before.ID, got.ID)
		}
	}
}

func TestANestedAgentLeavesItsParentAlone(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	outer := h.Start("qwen", h.Repo("app", "acme/app"))
	outer.Hook("qwen", "UserPromptSubmit", `{"session_id": "s"}`)
	before := h.Only()
	end := child(t, h, outer, "qwen", "--resume s", "qwen Stop", `{"session_id": "s", "cwd": "/"}`)
	if got := shows(t, h, "working", "idle completed"); got[0].ID != before.ID || got[0].Dir != before.Dir || got[1].Parent != before.ID {
		t.Errorf("got %+v after %+v", got, before)
	}
	end()
	shows(t, h, "working")
}

func TestAnotherAgentThatRunsClaudesHooksIsNotClaude(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	h.Start("copilot", ".").Hook("claude", "UserPromptSubmit", `{"session_id": "c"}`)
	shows(t, h, "unknown")

	// Started by Claude, it even has Claude's variables.
	claude := h.Start("claude", ".")
	claude.Do("export CLAUDE_PID=$$")
	claude.Hook("claude", "UserPromptSubmit", `{"session_id": "s"}`)
	child(t, h, claude, "copilot", "", "claude Stop", `{"session_id": "c"}`)
	shows(t, h, "working", "unknown", "unknown")
}

func TestASessionIsFollowedWhenItMovesButItsSubagentIsNot(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("vibe", h.Repo("app", "acme/app"))
	s.Hook("vibe", "pre_agent", fixture.JSON(t, fixture.Fields{"session_id": "s", "cwd": h.Worktree("app", "moved", "eng-1")}))
	s.Hook("vibe", "pre_tool", fixture.JSON(t, fixture.Fields{"session_id": "kid", "parent_session_id": "s", "cwd": s.Dir}))
	s.Hook("vibe", "pre_tool", `{"session_id": "s", "cwd": "relative"}`)
	if got := h.Only().Worktree.Branch; got != "eng-1" {
		t.Errorf("the branch is %q", got)
	}
}

func TestAnEditorThatRunsAToolsHooksIsNotThatTool(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	editor := h.Start("code", h.Repo("app", "acme/app"))
	editor.Hook("claude", "UserPromptSubmit", `{"session_id": "chat-1"}`)
	editor.Hook("copilot", "UserPromptSubmit", `{"session_id": "chat-1"}`)
	editor.Do("export CLAUDE_PID=$$")
	editor.Hook("claude", "UserPromptSubmit", `{"session_id": "chat-2"}`)
	shows(t, h)
	if dropped := h.Who().Dropped; dropped != 0 {
		t.Errorf("%d are counted as dropped", dropped)
	}

	editor.Hook("claude", "prompt-submit", `{"session_id": "by-hand"}`)
	shows(t, h, "working")
}

func TestASessionFileConfirmsAProcessWithAnotherName(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("embedded", h.Repo("app", "acme/app"))
	file := s.ClaudeIdentity()
	file["sessionId"], file["cwd"], file["status"] = "s", s.Dir, "idle"
	h.Write(fmt.Sprintf(".claude/sessions/%d.json", s.PID), fixture.JSON(t, file))
	s.Hook("claude", "Stop", `{"session_id": "s"}`)
	shows(t, h, "idle completed")
}
