package usage_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/statedir"
)

const piReply = `{"type":"message","id":"a","message":{"role":"assistant","usage":{"output":5}}}`

func TestSessionsAreFoundWhereverAnAgentIsToldToKeepThem(t *testing.T) {
	const qwenReply = `{"uuid":"a","systemPayload":{"uiEvent":{"event.name":"qwen-code.api_response","output_token_count":5}}}`
	for name, c := range map[string]struct{ variable, settings, value, log, line string }{
		"pi's variable":         {variable: "PI_CODING_AGENT_SESSION_DIR=~/logs", log: "logs/a.jsonl", line: piReply},
		"pi's setting":          {settings: ".pi/agent/settings.json", value: `{"sessionDir": "~/logs"}`, log: "logs/a.jsonl", line: piReply},
		"pi's relative setting": {settings: ".pi/agent/settings.json", value: `{"sessionDir": "logs"}`, log: "app/logs/a.jsonl", line: piReply},
		"pi's project":          {settings: "app/.pi/settings.json", value: `{"sessionDir": ".pi/logs"}`, log: "app/.pi/logs/a.jsonl", line: piReply},
		"qwen's variable":       {variable: "QWEN_RUNTIME_DIR=~/run", log: "run/projects/app/chats/a.jsonl", line: qwenReply},
		"qwen's setting": {
			settings: ".qwen/settings.json", value: `{"advanced": {/* here */ "runtimeOutputDir": "${HOME}/run"}}`, log: "run/projects/app/chats/a.jsonl", line: qwenReply,
		},
		"claude's old folder": {log: ".config/claude/projects/app/a.jsonl", line: claudeReply("a", 5)},
		"gemini's sandbox":    {log: ".cache/.gemini/tmp/app/chats/a.jsonl", line: `{"id":"a","type":"gemini","tokens":{"output":5}}`},
		"cline's variable":    {variable: "CLINE_SESSION_DATA_DIR=~/logs", log: "logs/a/a.messages.json", line: `{"messages":[{"metrics":{"outputTokens":5}}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			t.Chdir(filepath.Dir(home.Write("app/README", "")))
			if c.variable != "" {
				home.Env = append(home.Env, c.variable)
			}
			if c.settings != "" {
				home.Write(c.settings, c.value)
			}
			home.Append(c.log, c.line)
			wantEqual(t, sum(read(t, home)).Output, 5)
		})
	}
}

func TestAnOpenDatabaseIsFoundThroughALinkOrAVariable(t *testing.T) {
	for name, point := range map[string]func(home *fixture.Home, path string){
		"link": func(home *fixture.Home, path string) {
			fixture.Must(home.T, os.Symlink(path, filepath.Dir(home.Write(".local/share/opencode/log", ""))+"/opencode.db"))
		},
		"absolute": func(home *fixture.Home, path string) { home.Env = append(home.Env, "OPENCODE_DB="+path) },
		"relative": func(home *fixture.Home, _ string) { home.Env = append(home.Env, "OPENCODE_DB=../other/other.db") },
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.NewHome(t)
			db := database(t, home, "other", openCodeTables)
			point(home, home.Path(".local/share/other/other.db"))
			read(t, home)
			fixture.Must(t, db.Exec(`INSERT INTO message VALUES ('a', 's', 1001, 1001, '{"tokens":{"output":5}}')`))
			wantEqual(t, sum(read(t, home)).Output, 5)
			wantEqual(t, newMeterRun(t, home, "opencode", "s", agent.Idle).after(0).Usage.ContextTokens, 5)
		})
	}
}

func TestATranscriptThatOnlyAHookNamedIsFollowedFromThenOn(t *testing.T) {
	home := fixture.NewHome(t)
	path := home.Append("elsewhere/projects/app/one.jsonl", claudeReply("a", 1))
	home.Append("elsewhere/projects/app/one/subagents/agent-a.jsonl", claudeReply("b", 10))
	fixture.Must(t, records.Open(home.Env.StateDir(), agent.Hooks).Update("claude", "one", func(r *records.Record) records.Outcome {
		r.Set(agent.Status{State: agent.Idle}, time.Now())
		r.SessionID, r.Turn.Transcript = "one", path
		return records.Write
	}))
	wantEqual(t, sum(read(t, home)).Output, 11)
	fixture.Must(t, os.RemoveAll(statedir.Records.In(home.Env.StateDir())))
	home.Append(path, claudeReply("c", 100))
	wantEqual(t, sum(read(t, home)).Output, 111)
}

func TestThePlacesOfVersion1AreRead(t *testing.T) {
	home := fixture.NewHome(t)
	path := home.Append("elsewhere/one.jsonl", claudeReply("a", 1))
	sample := `{"version":1,"worktrees":[{"path":"/nowhere/app","repo":"acme/app"}],"transcripts":[{"tool":"claude","session":"one","path":"` + path + `"}]}`
	fixture.Must(t, statedir.Write(statedir.UsagePlaces.In(home.Env.StateDir()), []byte(sample)))
	var repos []string
	for _, r := range read(t, home) {
		repos = append(repos, r.Repo)
	}
	wantEqual(t, repos, []string{"acme/app"})
}
