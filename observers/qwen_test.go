package observers_test

import "testing"

func TestQwenIsNamedOnlyByATitleThatTheUserTyped(t *testing.T) {
	m := newMachine(t)
	s := &session{log{m: m, path: ".qwen/projects/app/chats/s1.jsonl"}, m.Start("qwen", "app"), "qwen"}
	title := func(text string) {
		s.write(fields{"type": "system", "subtype": "custom_title", "systemPayload": fields{"customTitle": text, "titleSource": "manual"}})
	}
	command := func(text string) {
		s.write(fields{"type": "system", "subtype": "slash_command", "systemPayload": fields{"phase": "invocation", "rawCommand": text}})
	}
	expect := func(when, session, want string) {
		t.Helper()
		s.fire("UserPromptSubmit", fields{"session_id": session, "transcript_path": m.Path(".qwen/projects/app/chats/" + session + ".jsonl")})
		if got := m.Only("--tool", "qwen", "--worktree", m.Path("app")).Name; got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	expect("with no log", "s1", "")
	title("login bug")
	command("/rename  login bug")
	expect("after /rename", "s1", "login bug")

	m.Write(s.path, "")
	expect("with the title out of reach", "s1", "login bug")
	title("login bug")
	expect("with the title repeated, and the command out of reach", "s1", "login bug")

	title(canary)
	command("/rename")
	expect("with a title that the model wrote", "s1", "")

	title("other")
	command("/tag other")
	expect("after /tag", "s1", "other")
	expect("after /clear", "s2", "")
}
