package observers_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// session is one of a tool whose hooks name its log.
type session struct {
	log
	*fixture.StandIn
	tool string
}

func (s *session) fire(event string, extra fields) { s.hook(s.StandIn, s.tool, event, extra) }

func (s *session) expect(when, want string) string {
	s.m.t.Helper()
	return s.m.expect(when, s.StandIn, want)
}

func (m *machine) startGemini() *session {
	s := &session{log{m: m, path: ".gemini/tmp/app/chats/session-1.jsonl"}, m.Start("gemini", "app"), "gemini"}
	s.fire("SessionStart", nil)
	return s
}

func TestGeminisTranscriptTellsOfEscAndOfErrors(t *testing.T) {
	m := newMachine(t)
	s := m.startGemini()
	s.expect("with no transcript yet", "idle")
	say := func(kind string, content any) { s.write(fields{"id": "m", "type": kind, "content": content}) }
	prompt := func() { s.fire("BeforeAgent", nil); say("user", []fields{{"text": canary}}) }
	ask := func() { s.fire("Notification", fields{"notification_type": "ToolPermission"}) }
	s.write(fields{"sessionId": "s1", "projectHash": "0"})
	say("user", []fields{{"text": canary}})
	s.expect("Gemini's own opening message", "idle")

	prompt()
	say("gemini", "Request cancelled.")
	s.expect("the model's words are no notice", "working")
	say("info", "Request cancelled.")
	s.write(fields{"$set": fields{"summary": canary}})
	s.expect("Esc", "idle interrupted")
	s.fire("BeforeAgent", nil)
	s.expect("the hook is ahead of the log", "working")

	prompt()
	ask()
	s.expect("an approval", "needs_input permission")
	say("info", "Request cancelled.")
	say("user", []fields{{"functionResponse": fields{"output": canary}}})
	s.expect("Esc at it", "idle interrupted")

	prompt()
	ask()
	stop := s.RunCommand()
	s.expect("an approved command runs", "working")
	stop()
	s.fire("AfterTool", nil)
	say("error", "[API Error: "+canary+"]")
	s.fire("AfterAgent", nil)
	s.expect("the hook for a turn's end follows an error too", "idle failed")
	prompt()
	say("error", "[API Error: "+canary+"]")
	say("gemini", canary)
	s.fire("AfterAgent", nil)
	s.expect("an error that it got over", "idle completed")
	m.requireNoProse()
}

// requireNoProse looks in the commands' output and in every file of the state folder.
func (m *machine) requireNoProse() {
	m.t.Helper()
	all := m.OK("who", "--json") + m.Run("doctor", "--json").Stdout
	fixture.Must(m.t, filepath.WalkDir(m.Env.StateDir(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all += m.Read(path)
		}
		return err
	}))
	if strings.Contains(all, canary) {
		m.t.Error(all)
	}
}

func (m *machine) startCopilot() *session {
	s := &session{log{m: m, path: ".copilot/session-state/s1/events.jsonl"}, m.Start("copilot", "app"), "copilot"}
	s.event("session.start", "")
	return s
}

func (s *session) event(kind, request string) {
	s.write(fields{"type": kind, "data": fields{"requestId": request, "content": canary}})
}

func TestCopilotsEventsTellOfEscAndOfAnswers(t *testing.T) {
	m := newMachine(t)
	// The session is in the second of two folders.
	fixture.Must(t, os.Mkdir(m.Path("other"), 0o700))
	m.Env = append(m.Env, "COPILOT_HOME="+m.Path("other"))
	s := m.startCopilot()
	prompt := func() {
		s.fire("UserPromptSubmit", nil)
		s.event("user.message", "")
		s.event("assistant.turn_start", "")
	}
	ask := func(request string) {
		s.event("permission.requested", request)
		s.fire("Notification", fields{"notification_type": "permission_prompt"})
	}
	prompt()
	s.event("assistant.turn_end", "")
	s.write(fields{"type": "abort", "agentId": "child"})
	s.expect("a step and a subagent have ended", "working")
	ask("r1")
	ask("r2")
	s.event("permission.completed", "r1")
	s.expect("one of two is answered", "needs_input permission")
	s.event("permission.completed", "r2")
	s.expect("both are", "working")
	s.event("abort", "")
	s.fire("PostToolUseFailure", nil)
	s.event("tool.execution_complete", "")
	s.expect("Esc during the command", "idle interrupted")
	if row := m.Only(); row.LastTurn != "interrupted" {
		t.Errorf("%+v", row)
	}

	prompt()
	s.event("session.error", "")
	s.expect("an error", "idle failed")
	prompt()
	ask("r3")
	s.event("permission.completed", "r3")
	s.fire("Stop", nil)
	s.expect("a whole turn", "idle completed")
	m.requireNoProse()
}

func TestHooksStandWhenTheirLogIsNotUnderstood(t *testing.T) {
	m := newMachine(t)
	for event, s := range map[string]*session{"BeforeAgent": m.startGemini(), "UserPromptSubmit": m.startCopilot()} {
		s.fire(event, nil)
		m.Write(s.path, `{"kind": "`+canary+`"}`+"\n")
		m.requireNote(s.expect(s.tool, "working"), "so interrupts are not seen")
	}
}
