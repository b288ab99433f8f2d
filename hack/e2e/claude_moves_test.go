//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"reconciler/hack/model"
)

// These are the ways in which a Claude session changes its process, its id or its folder.

func TestClaudeCompactAndResume(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		term.prompt("first SAY")
		m.expect("claude idle completed")
		term.prompt("/compact")
		term.await("Compacted")
		m.expect("claude idle completed")

		// The first turn's Stop comes after both prompts' hooks.
		term.prompt("second SLOW 600")
		m.awaitStreams(1)
		term.prompt("queued SLOW 600")
		term.await("queued")
		m.model.Hurry()
		term.await(model.Begun("queued"))
		m.awaitStreams(1)
		m.expect("claude working")
		term.interrupt(claude)
		m.expect("claude idle interrupted")

		term.kill()
		m.expect()
		term = m.start(claude.with("--continue"), filepath.Join(m.home, "app"))
		term.await(model.Done("second"))
		m.expect("claude idle") // how the last process's turn ended is no news of this one
	})
}

func TestClaudeNestedRun(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		outer := m.expect("claude idle")[0]
		m.write("nested", "cd "+m.repo("lib")+" && claude -p 'SLOW 600'\n")
		term.prompt("outer RUN sh ../nested")
		term.approve(claude)
		m.awaitStreams(1)
		for _, r := range m.expect("claude working", "claude working") {
			if isOuter := r.ID == outer.ID; isOuter && r.Worktree != outer.Worktree || !isOuter && (r.Parent != outer.ID || r.Worktree.Repo != "acme/lib") {
				m.Errorf("under %s: %#v", outer.ID, r)
			}
		}
		m.model.Hurry()
		term.await(model.Done("outer"))
		m.expect("claude idle completed")

		server := m.longCommand()
		term.prompt(`server TOOL Bash {"command": "` + server.line + `", "run_in_background": true}`)
		term.approve(claude)
		server.awaitStart()
		m.expect("claude idle completed") // a command left running is not work
	})
}

func TestClaudeInItsOwnWorktree(t *testing.T) {
	isolated(t, func(m *machine) {
		_, dir := startClaude(m, claude.with("--worktree fix"))
		path := filepath.Join(dir, ".claude/worktrees/fix")
		w := m.expect("claude idle")[0].Worktree
		if w.Path != path || w.Repo != "acme/app" || w.Branch != m.run("git", "-C", path, "branch", "--show-current") {
			m.Errorf("the worktree is %+v, want %s", w, path)
		}
	})
}

// The left arrow moves a session into a job. Its old file says "busy" for as long as the terminal is open.
func TestClaudeMovedIntoAJob(t *testing.T) {
	isolated(t, func(m *machine) {
		term, _ := startClaude(m, claude)
		removeJobSockets(m)
		term.prompt("first SAY")
		before := m.expect("claude idle completed")[0]
		term.press("Left")
		term.await("Your session moved to the background")
		if job := m.expect("claude idle")[0]; job.PID == before.PID || job.Terminal.Tmux != term.pane {
			m.Errorf("%#v became %#v", before, job)
		}
	})
}
