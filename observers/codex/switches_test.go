package codex_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
)

// inBothModes runs a test with a terminal in ~/proj and the process that holds its threads.
func inBothModes(t *testing.T, test func(m *machine, terminal, holder *process)) {
	t.Run("daemon", func(t *testing.T) {
		m := newMachine(t)
		d := m.startDaemon()
		test(m, m.start("proj"), d.process)
	})
	t.Run("no daemon", func(t *testing.T) {
		m := newMachine(t)
		terminal := m.start("proj", "--no-daemon")
		test(m, terminal, terminal)
	})
}

func (p *process) fork(from *thread, dir string) *thread {
	t := p.open(dir)
	t.meta["forked_from_id"] = from.id
	return t.event("thread_settings_applied")
}

func TestATerminalIsOneRowInWhicheverFolderItsThreadIs(t *testing.T) {
	inBothModes(t, func(m *machine, terminal, holder *process) {
		m.Repo("other", "acme/other")
		fixture.Must(m.t, os.Chtimes(m.root+"/tmp", time.Time{}, time.Now().Add(time.Minute))) // as if another process had started
		first := holder.open("proj").turn()
		moved := holder.fork(first, "other")
		m.expect("after /cd", moved.row(terminal, "idle"))
		fresh := holder.open("other").prompt()
		m.expect("after /new", fresh.row(terminal, "working"))
	})
}

func TestATerminalFollowsItsThreadIntoAWorktreeThatCodexMade(t *testing.T) {
	inBothModes(t, func(m *machine, terminal, holder *process) {
		m.Repo(".codex/worktrees/a197/proj", "acme/proj")
		holder.open("proj").turn()
		managed := holder.open(".codex/worktrees/a197/proj").prompt()
		fixture.Must(m.t, os.Chtimes(m.root+"/tmp", time.Time{}, time.Now().Add(time.Minute))) // as if another process had started
		m.expect("after /worktree", managed.row(terminal, "working"))
	})
}

func TestAThreadInAnotherFolderIsTheTerminalsUnlessAnotherTerminalCameAndWent(t *testing.T) {
	m := newMachine(t)
	m.Repo("other", "acme/other")
	d := m.startDaemon()
	terminal := m.start("proj")
	first := d.open("proj")
	moved := d.open("other").turn()
	fixture.Must(t, os.Chtimes(m.root+"/tmp", time.Time{}, time.Now().Add(-time.Hour)))
	m.expect("after /cd", moved.row(terminal, "idle completed"))
	fixture.Must(t, os.Chtimes(m.root+"/tmp", time.Time{}, time.Now().Add(time.Minute)))
	m.expect("after another terminal has quit", first.row(terminal, "idle"))
}

// This is `resume --all` and then `stop`. A killed Codex leaves its temporary folder, so its end is no change.
func TestATerminalDoesNotTakeTheThreadOfOneThatStartedWithItAndWasKilled(t *testing.T) {
	m := newMachine(t)
	m.Repo("other", "acme/other")
	d := m.startDaemon()
	terminal := m.start("proj")
	started := time.Now()
	own := d.open("proj").turn()
	d.open("other").turn()
	fixture.Must(t, os.Chtimes(m.root+"/tmp", time.Time{}, started))
	m.expect("after the kill", own.row(terminal, "idle completed"))
}

func TestASideConversationIsPartOfItsThread(t *testing.T) {
	inBothModes(t, func(m *machine, terminal, holder *process) {
		main := holder.open("proj").prompt()
		side := holder.open("proj")
		side.meta["forked_from_id"], side.meta["thread_source"] = main.id, "tui_side_chat"
		side.prompt()
		main.event("turn_aborted")
		if rows := m.expect("while it works", main.row(terminal, "working")); rows[0].Subagents != 0 {
			t.Errorf("it counts as %d subagents", rows[0].Subagents)
		}
		ended := time.Now()
		fixture.Eventually(t, "the clock has moved on", func() bool { return time.Since(ended) > 2*time.Millisecond })
		side.event("task_complete")
		m.expect("after its turn", main.row(terminal, "idle completed"))
	})
}

func (t *thread) plan() *thread {
	t.prompt().write("event_msg", fields{"type": "item_completed", "item": fields{"type": "Plan", "text": canary}})
	return t.write("response_item", fields{"type": "message", "role": "assistant", "content": canary}).event("task_complete")
}

func TestAPlanWaitsForAnAnswer(t *testing.T) {
	inBothModes(t, func(m *machine, terminal, holder *process) {
		th := holder.open("proj").plan()
		m.expect("after the plan", th.row(terminal, "needs_input question"))
		th.turn()
		m.expect("after the next turn", th.row(terminal, "idle completed"))
		th.plan().event("thread_settings_applied")
		m.expect("after a change of mode", th.row(terminal, "idle completed"))
		th.plan()
		fresh := holder.open("proj").prompt()
		m.expect("in a fresh thread", fresh.row(terminal, "working"))
		fresh.event("task_complete").plan()
		terminal.Kill()
		m.expect("with no terminal to ask")
	})
}

func (p *process) withState(status string) string {
	return strings.TrimSuffix(p.bare(), "unknown") + status
}

func TestAHeadlessRunWorksWithOrWithoutALog(t *testing.T) {
	m := newMachine(t)
	ephemeral := m.start("proj", "-m", "model", "exec", "--ephemeral")
	interactive := m.start("proj", "--profile", "review")
	m.Write(".codex/config.toml", "not TOML")
	logged := m.start("proj", "exec")
	th := logged.open("proj")
	m.expect("before any log", ephemeral.withState("working"), interactive.bare(), th.row(logged, "working"))
	th.turn()
	m.expect("after the turn", ephemeral.withState("working"), interactive.bare(), th.row(logged, "idle completed"))
}

func TestScreensBeforeTheFirstThread(t *testing.T) {
	m := newMachine(t)
	m.Write("proj/src/.keep", "")
	terminal := m.start("proj/src")
	m.ahead = time.Minute
	trust := func(dir string) string { return fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", m.Path(dir)) }
	const provider, asks = "model_provider = 'local'\n", "needs_input question"
	for _, c := range []struct{ name, config, want string }{
		{"no login", trust("proj"), asks},
		{"a login that may be in the keyring", "cli_auth_credentials_store = 'auto'\n" + trust("proj"), "unknown"},
		{"no trust", provider, asks},
		{"trust in the folder above the checkout", provider + trust("."), asks},
		{"trust in the checkout", provider + trust("proj"), "unknown"},
		{"trust in the folder", provider + trust("proj/src"), "unknown"},
		{"a BOM and CRLF", "\ufeff" + strings.ReplaceAll(provider, "\n", "\r\n"), asks},
	} {
		m.Write(".codex/config.toml", c.config)
		m.expect(c.name, terminal.withState(c.want))
	}
	m.Write(".codex/config.toml", trust("proj"))
	m.Write(".codex/auth.json", canary)
	m.expect("logged in", terminal.bare())
}
