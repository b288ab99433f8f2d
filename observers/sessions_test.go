package observers_test

import (
	"path/filepath"
	"testing"
	"time"

	"reconciler/hack/fixture"
)

// tick returns a time that is later than any before it.
func tick(t *testing.T) time.Time {
	began := time.Now()
	fixture.Eventually(t, "the clock has moved on", func() bool { return time.Since(began) > time.Millisecond })
	return time.Now()
}

func grokLog(id string) string { return ".grok/sessions/app/" + id + "/events.jsonl" }

func (m *machine) grokLogs(id, kind, tool, outcome string) {
	m.Append(grokLog(id), fixture.JSON(m.t, fields{"ts": tick(m.t), "type": kind, "tool_name": tool, "outcome": outcome}))
}

func (m *machine) grokShows(p *fixture.StandIn, id string, opened time.Time) {
	m.Write(grokLog(id), "")
	m.Write(".grok/active_sessions.json", fixture.JSON(m.t, []fields{{"session_id": id, "pid": p.PID, "cwd": p.Dir, "opened_at": opened}}))
}

func TestGrok(t *testing.T) {
	m := newMachine(t)
	p := m.Start("grok", "app")
	m.grokShows(p, "old", time.Now().Add(-time.Hour))
	m.expect("an entry of an earlier process with this pid", p, "unknown")
	m.grokShows(p, "s1", tick(t))
	m.expect("at the start", p, "idle")
	for _, step := range []struct{ kind, tool, outcome, want string }{
		{"mcp_server_connected", "", "", "idle"},
		{"turn_started", "", "", "working"},
		{"permission_requested", "shell", "", "needs_input permission"},
		{"tool_completed", "read", "", "needs_input permission"},
		{"permission_resolved", "shell", "", "working"},
		{"tool_started", "ask_user_question", "", "needs_input question"},
		{"tool_completed", "ask_user_question", "", "working"},
		{"tool_started", "exit_plan_mode", "", "needs_input permission"},
		{"loop_started", "", "", "working"},
		{"turn_ended", "", "cancelled", "idle interrupted"},
		{"turn_ended", "", "error", "idle failed"},
		{"turn_started", "", "", "working"},
	} {
		m.grokLogs("s1", step.kind, step.tool, step.outcome)
		m.expect(step.kind, p, step.want)
	}

	p.Do("exec 7<" + fixture.Quote(m.Path(grokLog("s1"))))
	m.grokShows(p, "s2", tick(t))
	m.expect("/new leaves a turn running", p, "working")
	m.Write(filepath.Join(grokLog("kid"), "../summary.json"), fixture.JSON(t, fields{"session_kind": "subagent", "generated_title": canary}))
	m.grokLogs("kid", "permission_requested", "shell", "")
	p.Do("exec 8<" + fixture.Quote(m.Path(grokLog("kid"))))
	m.expect("a subagent asks", p, "needs_input permission")
	m.grokLogs("s1", "turn_ended", "", "completed")
	m.grokLogs("kid", "turn_ended", "", "error")
	m.expect("a subagent's end is not its parent's", p, "idle completed")

	m.Write(grokLog("s2"), `{"kind": "new"}`+"\n")
	m.requireNote(m.expect("another format", p, "unknown"), "no event with a type")
}

func TestAGrokThatIsKilledInATurnHasDied(t *testing.T) {
	m := newMachine(t)
	p := m.Start("grok", "app")
	m.grokShows(p, "s1", tick(t))
	m.grokLogs("s1", "turn_started", "", "")
	p.Kill()
	if ended := m.Who().Ended; len(ended) != 1 || !ended[0].Died {
		t.Errorf("ended is %+v", ended)
	}
}

func TestAGrokWhoseTerminalClosesInATurnHasDied(t *testing.T) {
	m := newMachine(t)
	p := m.Start("grok", "app")
	logs := func(message string) {
		m.Append(".grok/logs/unified.jsonl", fixture.JSON(t, fields{"ts": tick(t), "pid": p.PID, "sid": "s1", "msg": message}))
	}
	logs("prompt.acked")
	m.grokLogs("s1", "turn_started", "", "")
	p.Kill()
	if got := ended(m.Home); got != "grok died" {
		t.Errorf("got %q as ended, want grok died", got)
	}
	logs("pager quit")
	if got := ended(m.Home); got != "" {
		t.Errorf("after a quit, got %q as ended, want none", got)
	}
	m.grokLogs("s1", "turn_ended", "", "cancelled")
	m.Append(".grok/logs/unified.jsonl", fixture.JSON(t, fields{"pid": p.PID, "ctx": fields{"reader_join": "timed_out"}}))
	if got := ended(m.Home); got != "grok died" {
		t.Errorf("after a hang-up that cancelled the turn, got %q as ended, want grok died", got)
	}
}

func TestKimi(t *testing.T) {
	m := newMachine(t)
	p := m.Start("kimi", "app")
	logs := func(agent string, at time.Time, line fields) {
		line["time"], line["input"] = at.UnixMilli(), canary
		m.Append(".kimi-code/sessions/wd_app/s1/agents/"+agent+"/wire.jsonl", fixture.JSON(t, line))
	}
	logs("main", time.Now().Add(-time.Hour), fields{"type": "interaction.request", "id": "old", "kind": "approval"})
	logs("main", tick(t), fields{"type": "profile.bind"})
	p.Hook("kimi", "SessionStart", `{"session_id": "s1"}`)
	m.expect("resumed after a kill at a prompt", p, "idle")
	for _, step := range []struct {
		agent string
		line  fields
		want  string
	}{
		{"main", fields{"type": "turn.prompt"}, "working"},
		{"main", fields{"type": "interaction.request", "id": "q", "kind": "question"}, "needs_input question"},
		{"main", fields{"type": "interaction.resolved", "id": "q"}, "working"},
		{"agent-0", fields{"type": "interaction.request", "id": "a", "kind": "approval"}, "needs_input permission"},
		{"agent-0", fields{"type": "turn.ended", "reason": "completed"}, "working"},
	} {
		logs(step.agent, tick(t), step.line)
		m.expect(fixture.JSON(t, step.line), p, step.want)
	}
	p.Hook("kimi", "Stop", `{"session_id": "s1"}`)
	m.expect("a subagent's Stop", p, "working")
	logs("main", tick(t), fields{"type": "turn.ended", "reason": "cancelled"})
	m.expect("Esc", p, "idle interrupted")
}

func TestDroidsTranscriptTellsHowARunEnded(t *testing.T) {
	m := newMachine(t)
	p, transcript := m.Start("droid", "app", "exec"), &log{m: m, path: "transcript.jsonl"}
	hook := func(event string) {
		transcript.hook(p, "droid", event, fields{"transcript_path": m.Path(transcript.path)})
	}
	hook("SessionStart")
	transcript.write(fields{"type": "message", "message": fields{"role": "user", "content": canary}})
	hook("Stop")
	transcript.write(fields{"type": "message", "message": fields{"visibility": "user_only"}})
	m.expect("a Stop hook may resume the turn", p, "working")
	m.Append(transcript.path, `{"type": "agent_turn_outcome", "reason": "model_request_rejected"}`)
	m.expect("an API error", p, "idle failed")
}
