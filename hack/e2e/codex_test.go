//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/model"
)

// What Codex can do beyond TestStory.
func TestCodexTerminal(t *testing.T) {
	for name, a := range map[string]agent{"daemon": codex, "no-daemon-wrapped": codex.with("--no-daemon").wrapped()} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				term := m.start(a, dir)
				term.prompt("RUN touch denied")
				term.await(a.permission)
				if r := m.expect("codex needs_input permission")[0]; "/dev/"+r.Terminal.TTY != term.format("#{pane_tty}") {
					m.Errorf("the terminal is %+v, want that of pane %s", r.Terminal, term.pane)
				}
				term.press("Escape")
				m.expect("codex idle interrupted")

				term.prompt("parent SUB 600")
				term.await(model.Done("parent"))
				m.awaitStreams(1)
				if r := m.expect("codex working")[0]; r.Subagents != 1 {
					m.Errorf("%d subagents, want 1", r.Subagents)
				}
				m.model.Hurry()
				m.expect("codex idle completed")

				term.press("C-z")
				term.awaitShell()
				m.expect("codex suspended")
				term.shell("fg")
				m.expect("codex idle completed")

				term.prompt("/clear")
				term.awaitGone(model.Done("parent"))
				if name == "daemon" {
					m.expect("codex idle completed") // a blind spot: the new thread has no folder until its first prompt
				} else {
					m.expect("codex idle")
				}
				term.prompt("fresh FAIL")
				m.expect("codex idle failed")
				term.prompt("/quit")
				term.awaitShell()
				m.expect()
			})
		})
	}
}

// trustCodexHooks answers the review that Codex asks for when it meets new hooks. We never answer it for the user.
func trustCodexHooks(m *machine, term *terminal) {
	m.Helper()
	awaitingTrust := func() bool {
		for _, check := range m.doctor().Checks {
			if check.Status == "warning" && strings.Contains(check.Name+check.Detail, "trust") {
				return true
			}
		}
		return false
	}
	term.await("Hooks need review")
	m.expect("codex unknown")
	if !awaitingTrust() {
		m.Error("doctor does not say that the hooks await trust")
	}
	term.press("2", "Enter")
	term.await(codex.ready)
	if awaitingTrust() {
		m.Error("doctor still says that the hooks await trust")
	}
}

// killCodexTerminals is the story's end under Codex's daemon, where a turn outlives its terminal.
func (s *story) killCodexTerminals(terminals []*terminal) {
	for _, term := range terminals {
		term.kill()
	}
	s.awaitStreams(1)
	s.expect("codex working")
	s.step("kill -9 of the terminals: the open turn goes on, the idle threads are gone")
	var daemon struct{ PID int }
	data, err := os.ReadFile(".codex/app-server-daemon/daemon.pid")
	if err = errors.Join(err, json.Unmarshal(data, &daemon)); err != nil || daemon.PID <= 1 {
		s.Fatalf("daemon.pid holds %s: %v", data, err)
	}
	if err := syscall.Kill(daemon.PID, syscall.SIGKILL); err != nil {
		s.Fatal(err)
	}
	s.expect()
	s.step("kill -9 of the daemon: gone")
}
