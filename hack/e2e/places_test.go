//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These are agents that are not where, or not yet what, their own files say.

func TestSandbox(t *testing.T) {
	const bwrap = "bwrap --dev-bind / / --unshare-pid --proc /proc --die-with-parent "
	for _, a := range []agent{claude, codex.with("--no-daemon"), qwen} {
		for name, private := range map[string]bool{"shared home": false, "private home": true} {
			t.Run(a.tool+"/"+strings.ReplaceAll(name, " ", "_"), func(t *testing.T) {
				isolated(t, func(m *machine) {
					m.need("bwrap")
					dir := m.repo("app")
					m.install(a, dir)
					sandboxed := a
					sandboxed.command = bwrap + a.command
					if private {
						// A copy of the home, which exists only inside, with the checkout mounted in it.
						sandboxed.command = bwrap + `--ro-bind ~ /mnt --tmpfs ~ --bind ~/app ~/app ` +
							`sh -c 'cp -a /mnt/.[a-z]* ~ && exec ` + a.command + "'"
					}
					term := m.start(sandboxed, dir)
					term.prompt("RUN touch asked")
					term.await(a.permission)
					r := m.expect(a.tool + " needs_input permission")[0]
					if r.Dir != dir {
						m.Errorf("the folder is %q, want %q", r.Dir, dir)
					}
					if inside, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", r.PID)); inside == "" || inside == m.run("readlink", "/proc/self/ns/pid") {
						m.Errorf("pid %d is in the namespace %q, and not in the sandbox", r.PID, inside)
					}
					term.approve(a)
					m.expect(a.tool + " idle completed")
					term.kill()
					m.expect()
				})
			})
		}
	}
}

func TestProfile(t *testing.T) {
	for variable, a := range map[string]agent{"CLAUDE_CONFIG_DIR": claude, "CODEX_HOME": codex} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				term := m.terminal(dir, a.setUp(m, dir)...)
				term.shell(fmt.Sprintf("mkdir -p ~/.%[1]s ~/profiles && mv ~/.%[1]s ~/profiles/a && { cp ~/.claude.json ~/profiles/a; %s=~/profiles/a %s; }", a.tool, variable, a.command))
				term.await(a.ready)
				term.prompt("RUN touch asked")
				term.await(a.permission)
				m.expect(a.tool + " needs_input permission")
			})
		})
	}
}

func TestMovedWorktree(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode, qwen} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				app := m.repo("app")
				old, moved := filepath.Join(app, "trees/old"), filepath.Join(app, "trees/new")
				m.run("git", "-C", app, "worktree", "add", "-q", "-b", "topic", old)
				m.configure("[allow]\nrepos = ['acme/*']")
				m.install(a, old)
				m.start(a, old).prompt("SAY")
				m.expect(a.tool + " idle completed")
				m.run("git", "-C", app, "worktree", "move", old, moved)
				if got := m.expect(a.tool + " idle completed")[0].Worktree; got.Path != moved || got.Branch != "topic" {
					m.Errorf("the worktree is %+v", got)
				}
			})
		})
	}
}

func TestJujutsuWorkspace(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("jj")
		app := m.repo("app")
		inner := filepath.Join(app, "inner")
		m.run("jj", "git", "init", "--colocate", app)
		m.run("jj", "-R", app, "workspace", "add", inner)
		m.install(claude, inner)
		m.start(claude, inner)
		if got := m.expect("claude idle")[0].Worktree; got.Path != inner || got.Repo != "acme/app" {
			m.Errorf("the worktree is %+v", got)
		}
	})
}

func TestClaudeAtItsTrustScreen(t *testing.T) {
	isolated(t, func(m *machine) {
		m.install(claude, m.repo("trusted"))
		term := m.terminal(m.repo("app"), claude.setUp(m, m.repo("other"))...)
		term.shell(claude.command)
		term.await("trust this folder")
		m.expect("claude needs_input question")
	})
}

func TestClaudeFinishesBehindADialog(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		long := m.longCommand()
		term.prompt("RUN " + long.line)
		term.approve(claude)
		long.awaitStart()
		term.prompt("/btw SAY")
		term.await("to close")
		long.finish()
		m.expect("claude idle completed")
		m.reconciler("wait", "--for", "finished", "--timeout", "30s")
		term.await("to close")
	})
}
