package codex_test

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func (m *machine) expectRefusal(when string, a agent.Agent, want string) {
	m.t.Helper()
	channel, err := m.observer.Channel(a)
	fixture.Must(m.t, err)
	seen, err := channel.Look(m.t.Context())
	fixture.Must(m.t, err)
	if got := seen.Refuses[control.ActionSend]; !strings.Contains(got, want) || (got == "") != (want == "") {
		m.t.Errorf("%s: a prompt is refused with %q, want %q", when, got, want)
	}
}

func TestNoPromptGoesToAThreadThatItsTerminalMayHaveLeft(t *testing.T) {
	m := newMachine(t)
	terminal := m.start("proj")
	daemon := m.startDaemon()
	old := daemon.open("proj").turn()
	oldRow := m.expect("at first", old.row(terminal, "idle completed"))[0]
	m.expectRefusal("at first", oldRow, "")

	next := daemon.open("proj")
	m.expectRefusal("after /new", oldRow, "may have moved")

	next.turn()
	nextRow := m.expect("after its first prompt", next.row(terminal, "idle completed"))[0]
	m.expectRefusal("the thread that was left", oldRow, "no terminal shows")
	m.expectRefusal("the new thread", nextRow, "")
}
