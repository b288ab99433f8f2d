package plugins

import (
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestPisDialogs(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "pi").open()
	dialog := func(kind, want string) {
		t.Helper()
		h.event("ui_prompt_start", fields{"kind": kind, "title": canary})
		h.shows(want)
		h.event("ui_prompt_end", fields{"kind": kind})
	}
	dialog("custom", "idle")
	dialog("confirm", "needs_input dialog")
	h.event("agent_start", fields{})
	dialog("confirm", "needs_input permission")
	dialog("select", "needs_input question")
	dialog("custom", "needs_input")
	h.shows("working")
	h.sentNoProse()
}

func TestAnOlderPiSettlesWithoutTheEvent(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "pi").open()
	h.event("agent_start", fields{})
	h.event("agent_end", fields{"messages": []fields{{"role": "assistant", "stopReason": "aborted"}}})
	fixture.Eventually(t, "the turn is over", func() bool { return h.Only().LastTurn == agent.Interrupted })
}

func TestPisCompactionIsNoTurn(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "pi").open()
	h.event("agent_start", fields{})
	h.event("session_before_compact", fields{})
	h.event("session_compact", fields{})
	h.shows("working")
	h.event("agent_settled", fields{})
	h.event("session_before_compact", fields{})
	h.shows("working")
	h.event("session_compact_failed", fields{})
	h.shows("idle")
}

func TestPisSessionNameNamesTheAgent(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "pi").open()
	for _, name := range []string{"login-bug", ""} {
		h.play(fields{"via": "event", "type": "session_info_changed", "payload": fields{}, "ctx": fields{"sessionId": "s1", "sessionName": name}})
		fixture.Eventually(t, "the name is "+name, func() bool { return h.Only().Name == name })
	}
}
