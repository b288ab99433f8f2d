//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/model"
)

// These are what Claude Code can do beyond TestStory/claude.

// startClaude installs our hooks and starts a, a variant of claude, in a new checkout.
func startClaude(m *machine, a agent) (term *terminal, dir string) {
	m.Helper()
	dir = m.repo("app")
	m.install(a, dir)
	return m.start(a, dir), dir
}

func TestClaudeDenied(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		term.prompt("RUN touch denied")
		term.await(claude.permission)
		r := m.expect("claude needs_input permission")[0]
		if r.Terminal.Tmux != term.pane || "/dev/"+r.Terminal.TTY != term.format("#{pane_tty}") {
			m.Errorf("the terminal is %+v, want pane %s", r.Terminal, term.pane)
		}
		term.press("Up")
		term.await("❯ 4. No")
		term.press("Enter")
		term.awaitGone(claude.permission)
		m.expect("claude idle interrupted")
	})
}

func TestClaudeClear(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		term.prompt("before FAIL")
		before := m.expect("claude idle failed")[0]
		term.prompt("/clear")
		term.awaitGone(model.Refused("before"))
		cleared := m.expect("claude idle")[0]
		term.prompt("after SAY")
		after := m.expect("claude idle completed")[0]
		if cleared.ID != before.ID || after.ID != before.ID {
			m.Errorf("the id went from %s to %s and %s", before.ID, cleared.ID, after.ID)
		}
	})
}

// The parent's own turn ends, and its Stop hook fires, while the subagent works on.
func TestClaudeBackgroundSubagent(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		term.prompt("parent SUB 600")
		term.await(model.Done("parent"))
		m.awaitStreams(1)
		m.expect("claude working")
		m.model.Hurry()
		m.expect("claude idle completed")

		build := m.longCommand()
		term.prompt("again SUB RUN " + build.line)
		term.await(claude.permission)
		m.expect("claude needs_input permission")
		term.approve(claude)
		build.awaitStart()
		m.expect("claude working")
		build.finish()
		m.expect("claude idle completed")
	})
}

func TestClaudeSubagentRows(t *testing.T) {
	isolated(t, func(m *machine) {
		m.configure("[claude]\nsubagents = true\n")
		term, _ := startClaude(m, claude)
		id := m.expect("claude idle")[0].ID
		term.prompt("parent SUB 600")
		term.await(model.Done("parent"))
		m.awaitStreams(1)
		for _, r := range m.expect("claude working", "claude working") {
			if isParent := r.ID == id; isParent && r.Subagents != 1 || !isParent && r.Parent != id {
				m.Errorf("under the session %s: %#v", id, r)
			}
		}
		m.model.Hurry()
		m.expect("claude idle completed")
	})
}

// removeJobSockets cleans up after the job daemon, whose sockets are in /tmp whatever TMPDIR says.
func removeJobSockets(m *machine) {
	root := sha256.Sum256([]byte(filepath.Join(m.home, ".claude")))
	m.Cleanup(func() { m.run("rm", "-rf", fmt.Sprintf("/tmp/cc-daemon-%d/%x", os.Getuid(), root[:4])) })
}

// One job is five processes named claude, and one row.
func TestClaudeBackgroundJob(t *testing.T) {
	isolated(t, func(m *machine) {
		dir := m.repo("app")
		m.install(claude, dir)
		term := m.terminal(dir, claude.setUp(m, dir)...)
		removeJobSockets(m)
		term.shell(claude.command + ` --bg "SLOW 600"`)
		m.awaitStreams(1)
		working := m.expect("claude working")[0]
		m.model.Hurry()
		m.expect("claude idle completed")
		term.awaitShell()
		term.shell("claude stop " + filepath.Base(filepath.Dir(m.run("find", ".claude/jobs", "-name", "state.json"))))
		if done := m.expect("claude done")[0]; done.ID != working.ID || done.Source != "claude-job" || done.Worktree.Path != dir {
			m.Errorf("the job %s became %#v", working.ID, done)
		}
	})
}

// No hook runs under --bare, so only how a turn ended is lost.
func TestClaudeBare(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude.with("--bare"))
		m.expect("claude idle")
		term.prompt("bare RUN touch made")
		term.await(claude.permission)
		m.expect("claude needs_input permission")
		term.approve(claude)
		term.await(model.Done("bare"))
		m.expect("claude idle")
	})
}

// Ctrl-C, Ctrl-Z, fg and the exit code are the same with `reconciler wrap` as without.
func TestClaudeJobControl(t *testing.T) {
	for name, a := range map[string]agent{"plain": claude, "wrapped": claude.wrapped()} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				term, _ := startClaude(m, a)
				term.prompt("cut SLOW 600")
				term.await(model.Begun("cut"))
				m.awaitStreams(1)
				term.press("C-c")
				m.awaitStreams(0)
				m.expect("claude idle interrupted")

				term.prompt("long SLOW 600")
				m.awaitStreams(1)
				m.expect("claude working")
				term.press("C-z")
				term.awaitShell()
				m.expect("claude suspended")
				term.shell(`fg; echo "exit code $?."`)
				m.expect("claude working")
				m.model.Hurry()
				term.await(model.Done("long"))
				m.expect("claude idle completed")
				term.prompt("/exit")
				term.await("exit code 0.")
				m.expect()

				term.shell(a.command + `; echo "exit code $?."`)
				term.await(a.ready)
				m.expect("claude idle")
				term.signal(syscall.SIGTERM)
				term.await("exit code 143.")
				m.expect()
			})
		})
	}
}

func TestClaudeSeenFourWaysIsOneRow(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude.wrapped())
		term.prompt("SAY")
		r := m.expect("claude idle completed")[0]
		verdicts := map[string]string{}
		for _, o := range m.doctor().Observations {
			verdicts[o.Source] += o.Verdict
			if o.Verdict == "listed" && o.ID != r.ID || o.Verdict != "listed" && !strings.Contains(o.Reason, "claude-session") {
				m.Errorf("the row is %s, from %s, but doctor says %+v", r.ID, r.Source, o)
			}
		}
		want := map[string]string{"claude-session": "listed", "hooks": "outranked", "wrapper": "outranked"}
		if diff := cmp.Diff(want, verdicts); diff != "" {
			m.Errorf("verdicts (-want +got):\n%s", diff)
		}
		term.kill()
		m.expect()
	})
}

func TestClaudeCallsMCP(t *testing.T) {
	isolated(t, func(m *machine) {
		other, dir := startClaude(m, claude)
		other.prompt("ASK")
		asking := m.expect("claude needs_input question")[0]

		const tool = "mcp__reconciler__list_agents"
		m.run("claude", "mcp", "add", "--scope", "user", "reconciler", "--", "reconciler", "mcp")
		term := m.start(claude.with("--allowedTools "+tool), dir)
		m.expect("claude needs_input question", "claude idle")
		term.prompt("listing TOOL " + tool)
		term.await(model.Done("listing"))
		// The model repeats the tool's result, and Claude wraps it anywhere.
		screen := regexp.MustCompile(`\s`).ReplaceAllString(term.screen(), "")
		for _, want := range []string{asking.ID, `"waiting_for":"question"`, `"repo":"acme/app"`} {
			if !strings.Contains(screen, want) {
				m.Errorf("the result of list_agents lacks %s", want)
			}
		}
	})
}
