package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// The canary goes wherever an agent puts words of the user's or its own. Each source's own tests
// plant one in its formats; this follows it through every output and stored file of the whole.
func TestProseReachesNoOutputLogOrStoredFile(t *testing.T) {
	t.Parallel()
	const canary = "xanthic-canary"
	prose := func(fields fixture.Fields, names ...string) fixture.Fields {
		for _, name := range names {
			fields[name] = "the " + canary
		}
		return fields
	}
	home := fixture.NewConfinedHome(t, `claude.subagents = true
metrics.textfile = "~/.local/state/reconciler/metrics.prom"
notify = {on = ["needs_input", "failed", "stuck"], desktop = false, min_turn_secs = 0, command = ["sh", "-c", "cat >>.local/state/reconciler/alerts"]}
`+runsProvider)
	app, now := home.Path("app"), time.Now()
	daemon := home.StartDaemon("--interval=100ms")
	events := home.Launch("events", "--since=1h")

	claude := home.StartClaude(app)
	claude.Set(prose(fixture.Fields{}, "name", "title", "summary"))
	chat := home.Chat(claude.SessionID, app).Prompt(canary).Reply(canary).Call("Write", prose(fixture.Fields{}, "file_path", "content"))
	ended := home.Chat("ended", app).Prompt(canary).Reply(canary)
	home.Write(".claude/jobs/j1/state.json", fixture.JSON(t, prose(fixture.Fields{"state": "blocked", "cwd": app}, "name", "intent", "detail", "needs", "output")))
	home.Write(".claude/jobs/j2/state.json", `{"state": "working", "intent": "`+canary)
	home.Write(".claude/sessions/9999998.json", `{"pid": 9999998, "name": `+canary+`}`)
	home.Write(".claude/sessions/9999999.json", `"`+canary+`"`)
	home.Write("runs/1.json", fixture.JSON(t, prose(fixture.Fields{"dir": app, "status": "running", "started": now}, "prompt")))
	home.Start("aider", app, "--message", canary)
	home.Start("mytool", app).Hook("mytool", "notification", fixture.JSON(t, prose(fixture.Fields{}, "message", "title")))
	wrapped := home.Command(fixture.Binary(t), "wrap", "--tool", "job", "--", "sh", "-c", "read -r line", canary)
	wrapped.Dir, wrapped.Env = app, append(wrapped.Env, "TASK="+canary)
	input, err := wrapped.StdinPipe()
	fixture.Must(t, err)
	wrapper := home.Begin(wrapped)

	payload := prose(fixture.Fields{"tool_name": "AskUserQuestion", "tool_input": prose(fixture.Fields{}, "command", "question")},
		"prompt", "last_assistant_message", "error", "error_details", "message", "reason", "session_title", "agent_type")
	var outputs []string
	for _, step := range []struct {
		status, waitingFor, event string
		want                      agent.State
	}{
		{"busy", "", "UserPromptSubmit", agent.Working},
		{"waiting", "approve " + canary, "PreToolUse", agent.NeedsInput},
		{"busy", "", "SubagentStart", agent.Working},
		{"idle", "", "StopFailure", agent.Idle},
	} {
		claude.Event(step.event, payload)
		claude.SetStatus(step.status, step.waitingFor)
		fixture.Eventually(t, "the change is published", func() bool {
			lines := strings.Split(events.Output(), `"id":"`+string(home.Only("--native-id", claude.SessionID).ID))
			return strings.Contains(strings.SplitN(lines[len(lines)-1], "\n", 2)[0], `"to":"`+string(step.want))
		})
		for _, args := range []string{"who --long", "who --long --json", "search --json", "who --json", "doctor", "doctor --json", "once --json", "status --style=waybar", "history --json"} {
			outputs = append(outputs, fmt.Sprint(args, home.Run(strings.Fields(args)...)))
		}
	}
	if agents := home.Who().Agents; len(agents) != 6 {
		t.Errorf("not every source was seen: %s", fixture.JSON(t, agents))
	}
	for _, args := range [][]string{
		{"log", string(chat.ID())}, {"log", "--follow", "--json", string(ended.ID())}, {"peek", string(ended.ID())}, {"search", canary}, {"search", "--file", "the " + canary},
	} {
		fixture.WantIn(t, home.OK(args...), canary)
	}
	fixture.Must(t, input.Close())
	outputs = append(outputs, fmt.Sprint(wrapper.Result()), events.Output())
	fixture.Eventually(t, "an alert is sent", func() bool { _, sent := home.Stamps()[".local/state/reconciler/alerts"]; return sent })
	daemon.Stop(syscall.SIGTERM)

	stored := fixture.Finish(t, home.Command("grep", "-r", "", ".local", ".config")).Stdout
	for _, kind := range []string{"records/hooks/", "records/wrapper/", "history/", "metrics.prom"} {
		if !strings.Contains(stored, kind) {
			t.Errorf("nothing was stored in %s", kind)
		}
	}
	for _, text := range append(outputs, stored, fixture.JSON(t, daemon.Log())) {
		if strings.Contains(text, canary) {
			t.Errorf("the canary is in: %s", text)
		}
	}
}
