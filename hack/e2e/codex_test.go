//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"syscall"
)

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
