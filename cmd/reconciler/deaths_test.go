package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/reconcile/agent"
)

// This test and the next run alone, since the stand-in of another test would be counted as dropped.
func TestADeathIsListedUntilItIsSeen(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude(home.Path("app"))
	claude.Set(fixture.Fields{"name": "victim", "nameSource": "user"})
	claude.SetStatus("busy", "")
	claude.Kill()
	wantRows(t, home, "victim gone died unseen")
	fixture.WantIn(t, home.OK("who"), "died", "acme/app")
	fixture.WantIn(t, home.OK("status"), "1 died")
	fixture.WantIn(t, home.OK("doctor", "victim"), "shown as gone until you have seen it")
	fixture.WantIn(t, home.OK("peek", "victim"), "victim  claude  died")
	home.OK("seen", "victim")
	wantRows(t, home)
	if table := home.OK("who"); strings.Contains(table, "dropped") {
		t.Errorf("got:\n%s", table)
	}
}

func TestHowHooksTellADeathFromAQuit(t *testing.T) {
	for events, want := range map[string][]string{
		"prompt-submit":                   {"gone died unseen"},
		"prompt-submit notification":      {"gone died unseen"},
		"prompt-submit other":             {"gone died unseen"},
		"prompt-submit prompt_input_exit": nil,
		"prompt-submit stop":              nil,
		"prompt-submit stop other":        nil,
		"prompt-submit other stop":        nil,
	} {
		t.Run(events, func(t *testing.T) {
			t.Parallel()
			home := fixture.NewConfinedHome(t, "")
			tool := home.Start("mytool", home.Path("app"))
			for event := range strings.FieldsSeq(events) {
				if event == "other" || event == "prompt_input_exit" {
					tool.Hook("mytool", "session-end", fmt.Sprintf(`{"reason": %q}`, event))
				} else {
					tool.Hook("mytool", event, "{}")
				}
			}
			tool.Kill()
			wantRows(t, home, want...)
			if table := home.OK("who"); strings.Contains(table, "dropped") {
				t.Errorf("got:\n%s", table)
			}
			fixture.Must(t, observers.CollectRecords(home.Config(), time.Now().Add(time.Hour)))
			wantRows(t, home, want...)
			fixture.Must(t, observers.CollectRecords(home.Config(), time.Now().Add(15*24*time.Hour)))
			wantRows(t, home)
		})
	}
}

func TestATranscriptTellsHowAHeadlessClaudeEnded(t *testing.T) {
	t.Parallel()
	for last, want := range map[string][]string{
		`"type": "assistant", "message": {"stop_reason": "end_turn"}`:                                 nil,
		`"type": "user", "message": {"content": [{"text":"[Request interrupted by user]"}]}`:          nil,
		`"type": "assistant", "message": {"stop_reason": "tool_use"}`:                                 {"gone died unseen"},
		`"type": "assistant", "isApiErrorMessage": true, "message": {"stop_reason": "stop_sequence"}`: {"gone failed unseen"},
	} {
		home := fixture.NewConfinedHome(t, "")
		path := home.Write("transcript.jsonl", fmt.Sprintf("{%s, \"timestamp\": %q}\n{\"type\": \"cost-state\"}\n", last, time.Now().Add(time.Minute).Format(time.RFC3339)))
		claude := home.Start("claude", home.Path("app"), "-p")
		claude.Hook("claude", "UserPromptSubmit", fmt.Sprintf(`{"session_id": "s", "transcript_path": %q}`, path))
		claude.Kill()
		wantRows(t, home, want...)
	}
}

func TestAResumedSessionHasNotDied(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	first := home.StartClaude(home.Path("app"))
	first.SetStatus("busy", "")
	first.Kill()
	home.StartClaude(home.Path("app")).Set(fixture.Fields{"sessionId": first.SessionID})
	wantRows(t, home, "idle")
}

func TestAWrappedRunThatFailsIsListed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string][]string{
		"exit 0": nil, "kill -INT $$": nil, "exit 7": {"job gone failed unseen"}, "kill -KILL $$": {"job gone died unseen"},
	} {
		home := fixture.NewConfinedHome(t, "")
		home.Run("wrap", "--tool", "batch", "--name", "job", "sh", "-c", script)
		wantRows(t, home, want...)
	}
}

func TestWaitChecksHowAgentsEnded(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Done, "--name", "good")
	home.Declare("b", agent.Idle, "--name", "bad", "--last-turn", "failed")
	wantExit(t, home.Run("wait", "--timeout", "1d"), 0)
	wantExit(t, home.Run("wait", "--check", "good"), 0)
	wantExit(t, home.Run("wait", "--check"), 4, "bad (bot) failed")

	process := home.Start("worker", home.Path("app"))
	home.Declare("c", agent.Working, "--name", "lost", "--pid", strconv.Itoa(process.PID))
	wantExit(t, home.Run("wait", "--check", "lost", "--timeout", "100ms"), 124)
	process.Kill()
	wantExit(t, home.Run("wait", "lost"), 3)
	wantExit(t, home.Run("wait", "--check", "lost"), 4, "lost (bot) died")
}

func TestAGoneRowHasItsLastTurn(t *testing.T) {
	t.Parallel()
	for turn, code := range map[string]int{"completed": 0, "failed": 4} {
		home := fixture.NewConfinedHome(t, "")
		home.Declare("a", agent.Working, "--name", "job")
		wait := home.Launch("wait", "--check", "--json", "job")
		home.OK("declare", "--id", "a", "--end", "--last-turn", turn)
		result := wait.Result()
		wantExit(t, result, code)
		fixture.WantIn(t, result.Stdout, `"state":"gone","last_turn":"`+turn+`"`)
	}
}
