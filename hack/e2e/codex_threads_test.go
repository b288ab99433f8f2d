//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reconciler/hack/model"
)

// inBothCodexModes runs a story in a trusted checkout, with and without Codex's daemon.
func inBothCodexModes(t *testing.T, story func(m *machine, a agent, dir string)) {
	for name, a := range map[string]agent{"daemon": codex, "no-daemon": codex.with("--no-daemon")} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				story(m, a, dir)
			})
		})
	}
}

// startCodex also waits for the first thread. Until then Codex takes Enter for part of the prompt.
func (m *machine) startCodex(a agent, dir string) *terminal {
	m.Helper()
	term := m.start(a, dir)
	m.expect("codex idle")
	return term
}

func (m *machine) addToCodexConfig(toml string) {
	m.Helper()
	m.write(".codex/config.toml", m.run("cat", ".codex/config.toml")+"\n"+toml)
}

// choose picks an entry of a menu by its text.
func (t *terminal) choose(entry string) {
	t.m.Helper()
	t.await(entry)
	before, _, _ := strings.Cut(t.screen(), ". "+entry)
	time.Sleep(keyGap)
	t.press(before[len(before)-1:])
	t.awaitGone(entry)
}

func TestCodexThreads(t *testing.T) {
	inBothCodexModes(t, func(m *machine, a agent, dir string) {
		other := filepath.Join(m.home, "other")
		m.run("git", "-C", dir, "worktree", "add", "-q", "-b", "feature", other)
		m.addToCodexConfig(fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", other))
		events := m.recordEvents()
		term := m.startCodex(a, dir)
		// turn runs a prompt, and checks that the terminal is the one row throughout.
		turn := func(command, label, wantDir string) {
			m.Helper()
			term.prompt(command + label + " SLOW 600")
			m.awaitStreams(1)
			r := m.expect("codex working")[0]
			m.step(label + ": " + r.ID + " in " + r.Dir)
			m.expectIn(r, term)
			if !strings.HasPrefix(r.Dir, wantDir) {
				m.Errorf("%s: the folder is %s, want %s", label, r.Dir, wantDir)
			}
			m.model.Hurry()
			m.expectIn(m.expect("codex idle completed")[0], term)
		}
		cd := func(to string) {
			m.Helper()
			// Typed in one burst, the path's slash can complete the first entry of the command menu.
			term.press("-l", "/cd ")
			term.await("› /cd")
			time.Sleep(keyGap)
			term.prompt(to)
			term.await("changed to: " + to)
		}

		cd(other)
		turn("", "unprompted", other)
		cd(dir)
		turn("", "moved", dir)
		turn("/review ", "review", dir)
		term.prompt("/fork")
		term.choose("Use current Git worktree")
		term.await("Fork created")
		turn("", "fork", dir)
		term.prompt("/worktree")
		term.choose("Start new conversation")
		term.await("Working directory changed to: " + m.home + "/.codex/worktrees")
		turn("", "worktree", m.home+"/.codex/worktrees")
		term.prompt("/new")
		term.choose("Use current Git worktree")
		term.awaitGone(model.Done("worktree"))
		turn("", "new", m.home+"/.codex/worktrees")
		term.prompt("/resume")
		term.await("ago")
		term.press("Down", "Enter")
		term.await(model.Done("worktree"))
		turn("", "resume", m.home+"/.codex/worktrees")
		turn("/side ", "side", m.home+"/.codex/worktrees")
		m.expectNoneGone(events())
	})
}

func TestCodexPlan(t *testing.T) {
	inBothCodexModes(t, func(m *machine, a agent, dir string) {
		term := m.startCodex(a, dir)
		term.prompt("/plan")
		term.await("Plan mode")
		term.prompt("first PLAN")
		term.await("Implement this plan?")
		m.expectIn(m.expect("codex needs_input question")[0], term)
		term.choose("Yes, implement this plan")
		m.expect("codex idle completed")

		term.prompt("/plan")
		term.prompt("second PLAN")
		term.await("Implement this plan?")
		m.expect("codex needs_input question")
		term.choose("Yes, clear context")
		m.expectIn(m.expect("codex idle completed")[0], term)
	})
}

func TestCodexStartScreens(t *testing.T) {
	inBothCodexModes(t, func(m *machine, a agent, _ string) {
		untrusted := m.repo("untrusted")
		term := m.terminal(untrusted)
		term.shell(a.command)
		term.await("Trust this folder?")
		m.expectIn(m.expect("codex needs_input question")[0], term)
		term.press("Enter")
		m.expectIn(m.expect("codex idle")[0], term)
		term.kill()
	})
	t.Run("login", func(t *testing.T) {
		isolated(t, func(m *machine) {
			term := m.terminal(m.home)
			term.shell("codex --no-daemon")
			term.await("Sign in")
			m.expectIn(m.expect("codex needs_input question")[0], term)
		})
	})
}

func TestCodexExec(t *testing.T) {
	isolated(t, func(m *machine) {
		dir := m.repo("app")
		m.install(codex, dir)
		for _, flags := range []string{"", "--ephemeral"} {
			term := m.terminal(dir)
			term.shell("codex exec " + flags + ` 'SLOW 600'; echo "exit code $?."`)
			m.awaitStreams(1)
			m.expectIn(m.expect("codex working")[0], term)
			m.model.Hurry()
			term.await("exit code 0.")
			m.expect()
		}
	})
}

func TestCodexWorksWhileTheUsersStopHookRuns(t *testing.T) {
	inBothCodexModes(t, func(m *machine, a agent, dir string) {
		hook := m.longCommand()
		m.write(".codex/hooks.json", fmt.Sprintf(`{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": %q}]}]}}`, hook.line))
		term := m.terminal(dir)
		term.shell(a.command)
		term.await("Hooks need review")
		term.press("2", "Enter")
		term.await(a.ready)
		m.expect("codex idle")
		term.prompt("first SAY")
		hook.awaitStart()
		m.expect("codex working")
		hook.finish()
		m.expect("codex idle completed")
	})
}
