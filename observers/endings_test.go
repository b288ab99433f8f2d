package observers_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// ended describes the rows of a home's agents that have ended.
func ended(h *fixture.Home) string {
	var rows []string
	for _, a := range h.Who().Ended {
		if a.Died {
			a.LastTurn = "died"
		}
		rows = append(rows, strings.TrimSpace(fmt.Sprint(a.Tool, " ", a.LastTurn, " ", a.Name)))
	}
	return strings.Join(rows, ", ")
}

func TestWhatAClosedTerminalLeavesListed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a session's leader keeps its closed terminal until it exits")
	}
	reports := map[string]string{
		"working":     `"sessions": [{"id": "s", "state": "working"}]`,
		"completed":   `"sessions": [{"id": "s", "state": "idle", "last_turn": "completed"}]`,
		"interrupted": `"sessions": [{"id": "s", "state": "idle", "last_turn": "interrupted"}]`,
		"disposed":    `"sessions": []`,
		"hung_up":     `"hung_up": true`,
	}
	for story, want := range map[string]string{
		"pi working close interrupted":                "pi died",
		"pi working interrupted close hung_up":        "",
		"pi working completed close hung_up":          "pi completed",
		"pi working completed":                        "",
		"opencode working close disposed":             "opencode died",
		"gemini BeforeAgent close SessionEnd":         "gemini died",
		"gemini BeforeAgent SessionEnd":               "",
		"gemini AfterAgent close SessionEnd":          "gemini completed",
		"gemini AfterAgent seen close SessionEnd":     "",
		"gemini AfterAgent SessionEnd":                "",
		"qwen StopFailure":                            "qwen failed",
		"kimi TurnStarted close Interrupt SessionEnd": "kimi died",
	} {
		t.Run(story, func(t *testing.T) {
			t.Parallel()
			h, steps := fixture.NewConfinedHome(t, ""), strings.Fields(story)
			tool := steps[0]
			p, hangUp := h.StartInTerminal(tool, "app")
			for i, step := range steps[1:] {
				switch {
				case step == "close":
					hangUp()
				case step == "seen":
					h.OK("seen", "--all")
				case reports[step] != "":
					p.Hook(tool, "report", fmt.Sprintf(`{"version": 1, "pid": %d, "sequence": %d, %s}`, p.PID, i+1, reports[step]))
				default:
					p.Hook(tool, step, `{"session_id": "s", "reason": "exit"}`)
				}
			}
			p.Kill()
			if diff := cmp.Diff(want, ended(h)); diff != "" {
				t.Errorf("ended (-want +got):\n%s", diff)
			}
		})
	}
}

func TestATurnThatOutlivesItsTerminalEndsAsItsServerSays(t *testing.T) {
	t.Parallel()
	h := fixture.NewConfinedHome(t, "")
	terminal, _ := h.StartInTerminal("opencode", "app")
	server := h.Start("opencode", "app", "serve")
	report := func(p *fixture.StandIn, status string) {
		p.Hook("opencode", "report", fmt.Sprintf(`{"version": 1, "pid": %d, "sequence": 1, "shared": true, "sessions": [{"id": "s", %s}]}`, p.PID, status))
	}
	report(terminal, `"state": "working"`)
	terminal.Hook("opencode", "report", fmt.Sprintf(`{"version": 1, "pid": %d, "sequence": 2, "hung_up": true}`, terminal.PID))
	terminal.Kill()
	report(server, `"state": "idle", "last_turn": "completed"`)
	server.Kill()
	if got := ended(h); got != "opencode completed" {
		t.Errorf("got %q as ended, want one completed turn", got)
	}
}

func TestADeadClaudeKeepsItsNameWithoutItsSessionFile(t *testing.T) {
	t.Parallel()
	h := fixture.NewConfinedHome(t, "")
	claude := h.StartClaude("app")
	claude.Set(fields{"name": "login", "nameSource": "user"})
	claude.Event("UserPromptSubmit", fields{"transcript_path": h.Path(".claude/projects/app/s.jsonl")})
	fixture.Must(t, os.Remove(claude.File))
	claude.Kill()
	if got, want := ended(h), "claude died login"; got != want {
		t.Errorf("got %q as ended, want %q", got, want)
	}
}

func TestAHooksWorkerBelongsToItsSession(t *testing.T) {
	t.Parallel()
	h := fixture.NewConfinedHome(t, "")
	user := h.StartClaude("app")
	// An editor that an agent's command has started has only the first variable.
	h.Env = append(h.Env, "CLAUDE_CODE_SESSION_ID="+user.SessionID)
	editor := h.StartClaude("app")
	h.Env = append(h.Env, "CLAUDE_PROJECT_DIR="+user.Dir)
	worker, hooked := h.StartClaude("app"), h.Start("gemini", "app", "-p")
	editor.Set(fields{"entrypoint": "sdk-ts"})
	worker.Set(fields{"entrypoint": "sdk-ts"})
	hooked.Hook("gemini", "BeforeAgent", "{}")
	parents, parent := map[int]agent.ID{}, agent.NewID("claude", user.Identity().NativeID())
	for _, a := range h.Who().Agents {
		parents[a.PID] = a.Parent
	}
	want := map[int]agent.ID{user.PID: "", editor.PID: "", worker.PID: parent, hooked.PID: parent}
	if diff := cmp.Diff(want, parents); diff != "" {
		t.Errorf("parents by pid (-want +got):\n%s", diff)
	}
}
