package plugins

import (
	"os"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/statedir"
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

func TestPisUsageIsFoundInAFolderThatOnlyItsArgumentsName(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "pi").open()
	log := h.Append("my-logs/s2.jsonl", `{"type":"message","id":"a","message":{"role":"assistant","usage":{"output":77}}}`)
	h.play(fields{"via": "event", "type": "session_start", "payload": fields{}, "ctx": fields{"sessionId": "s2", "sessionFile": log}})
	fixture.Eventually(t, "its log is noted", func() bool { return len(records.ReadPlaces(h.Env.StateDir()).Transcripts) == 1 })
	fixture.Must(t, os.RemoveAll(statedir.Records.In(h.Env.StateDir())))
	fixture.WantIn(t, h.OK("usage", "--json"), `"output":77`)
}

func TestPiDiesOfSIGTERMInATurn(t *testing.T) {
	t.Parallel()
	for handled, want := range map[bool]string{true: "exit status 0", false: "signal: terminated"} {
		m := newMachine(t, "pi")
		if handled { // as Pi does: it aborts the turn, and exits later
			m.Env = append(m.Env, "ON_SIGTERM=agent_settled")
		}
		h := m.open()
		h.event("agent_start", fields{})
		fixture.Must(t, h.cmd.Process.Signal(syscall.SIGTERM))
		_ = h.cmd.Wait() // a host that outlived the signal would be killed by its watchdog
		if got := h.cmd.ProcessState.String(); got != want {
			t.Errorf("the host ended with %q, want %q", got, want)
		}
		if ended := m.Who().Ended; len(ended) != 1 || !ended[0].Died {
			t.Errorf("got %+v as ended, want one death", ended)
		}
	}
}
