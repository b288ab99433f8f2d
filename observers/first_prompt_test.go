package observers_test

import (
	"os"
	"testing"
	"time"

	"reconciler/hack/fixture"
)

func TestCopilotIsIdleUntilItsFirstPrompt(t *testing.T) {
	m := newMachine(t)
	p, _ := m.StartInTerminal("copilot", "app")
	m.expect("with no session", p, "unknown")
	p.Hold(4, ".copilot/session-state/s1/inuse.1.hold")
	m.expect("with a new session", p, "idle")
	events := &log{m: m, path: ".copilot/session-state/s1/events.jsonl", age: time.Hour}
	events.write(fields{"type": "user.message"})
	m.expect("with a resumed one", p, "idle")
	events.age = -time.Second
	events.write(fields{"type": "user.message"})
	m.expect("prompted, with no hooks", p, "unknown")
}

func TestKimiIsIdleWhileItsHooksAreSilent(t *testing.T) {
	m := newMachine(t)
	m.Write(".kimi-code/workspace-trust/wd_app", "{}")
	p, _ := m.StartInTerminal("kimi", "app")
	opened := fields{"root": p.Dir, "last_opened_at": time.Now().Add(time.Second)}
	m.Write(".kimi-code/workspaces.json", fixture.JSON(t, fields{"workspaces": fields{"wd_app": opened}}))
	m.expect("with no hooks", p, "unknown")
	config := m.Write(".kimi-code/config.toml", `command = "~/.local/share/reconciler/hook kimi Stop"`)
	fixture.Must(t, os.Chtimes(config, time.Time{}, time.Now().Add(time.Minute)))
	m.expect("with hooks that came after its start", p, "unknown")
	fixture.Must(t, os.Chtimes(config, time.Time{}, time.Now().Add(-time.Minute)))
	m.expect("with hooks", p, "idle")
}

func TestVibeWorksFromAPromptUntilItsSessionIsSaved(t *testing.T) {
	m := newMachine(t)
	p, _ := m.StartInTerminal("vibe", "app")
	write := func(path, text string, after time.Duration) {
		fixture.Must(t, os.Chtimes(m.Write(".vibe/"+path, text), time.Time{}, time.Now().Add(after)))
	}
	write("logs/session/session_1/meta.json", "{}", -time.Hour)
	p.Hook("vibe", "post_agent_turn", "{}")
	write("vibehistory", `"/help"`+"\n", time.Second)
	m.expect("a command", p, "idle completed")
	write("vibehistory", `"`+canary+`"`+"\n", time.Second)
	m.expect("a prompt", p, "working")
	other, _ := m.StartInTerminal("vibe", "app")
	m.expect("it may be another terminal's", p, "idle completed")
	other.Kill()
	write("logs/session/session_1/meta.json", "{}", 2*time.Second)
	m.expect("saved", p, "idle completed")
}

func TestVibesSessionsAreLookedForWhereItsConfigSavesThem(t *testing.T) {
	m := newMachine(t)
	p, _ := m.StartInTerminal("vibe", "app")
	write := func(path, text string, after time.Duration) {
		fixture.Must(t, os.Chtimes(m.Write(path, text), time.Time{}, time.Now().Add(after)))
	}
	m.Write(".vibe/config.toml", "[session_logging]\nsave_dir = '~/saved'\n")
	write(".vibe/logs/session/session_1/meta.json", "{}", -time.Hour)
	write("saved/session_2/meta.json", "{}", -time.Hour)
	p.Hook("vibe", "post_agent_turn", "{}")
	write(".vibe/vibehistory", `"a prompt"`+"\n", time.Second)
	m.expect("a prompt", p, "working")
	write("saved/session_2/meta.json", "{}", 2*time.Second)
	m.expect("saved", p, "idle completed")
}
