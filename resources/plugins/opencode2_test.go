package plugins

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// openCode2 is a service, and the terminals to which it sends all its events.
type openCode2 struct {
	*machine
	service   *host
	terminals []*host
}

func newOpenCode2(t *testing.T) *openCode2 {
	t.Helper()
	m := newMachine(t, "opencode")
	m.Write("hosts/host.mjs", m.stripTypes(m.testdata("opencode2_host.ts")))
	m.Env = append(m.Env, "TERMINAL_PLUGIN="+m.Write("terminal.mjs", m.stripTypes(m.Read(".config/opencode/plugins/reconciler/tui.ts"))))
	return &openCode2{machine: m, service: m.open("serve", "--service")}
}

func (o *openCode2) openTerminal(session string) *host {
	o.t.Helper()
	h := o.open()
	h.show(session)
	o.terminals = append(o.terminals, h)
	return h
}

func (o *openCode2) killTerminals() {
	for _, h := range o.terminals {
		h.kill()
	}
	o.terminals = nil
}

func (h *host) show(session string) {
	h.t.Helper()
	h.play(fields{"via": "show", "payload": fields{"sessionID": session}})
}

func (o *openCode2) emit(event string, data fields) {
	o.t.Helper()
	data["text"] = canary
	for _, h := range append([]*host{o.service}, o.terminals...) {
		h.event(event, data)
	}
}

func (o *openCode2) startTurn(session string) {
	o.t.Helper()
	o.emit("session.execution.started", fields{"sessionID": session})
	o.emit("session.step.started", fields{"sessionID": session})
}

func (o *openCode2) endTurn(session, how string) {
	o.t.Helper()
	o.emit("session.execution."+how, fields{"sessionID": session})
}

func TestOpenCode2ListsASessionOnceWithOrWithoutItsTerminal(t *testing.T) {
	t.Parallel()
	o := newOpenCode2(t)
	terminal := o.openTerminal("a")
	o.shows("idle")
	o.startTurn("a")
	o.emit("session.created", fields{"sessionID": "child", "parentID": "a"})
	o.startTurn("child")
	o.emit("form.created", fields{"form": fields{"id": "f", "sessionID": "child"}})
	o.shows("needs_input question +")
	if got := o.Who().Agents[0].PID; got != terminal.cmd.Process.Pid {
		t.Errorf("the row has the pid %d, want the terminal's", got)
	}

	o.killTerminals()
	o.shows("needs_input question +")
	if got := o.Who().Agents[0].Worktree.Repo; got != "acme/app" {
		t.Errorf("the service's row is in %q", got)
	}
	o.emit("form.replied", fields{"id": "f", "sessionID": "child"})
	o.endTurn("child", "succeeded")
	o.shows("working")
	o.endTurn("a", "succeeded")
	fixture.Eventually(t, "the ended turn is no longer listed", func() bool { return len(o.Who().Agents) == 0 })
	o.sentNoProse()
}

func TestOpenCode2TurnEndings(t *testing.T) {
	t.Parallel()
	o := newOpenCode2(t)
	o.openTerminal("a")
	for how, want := range map[string]string{"succeeded": "idle completed", "failed": "idle failed"} {
		o.startTurn("a")
		o.endTurn("a", how)
		o.shows(want)
	}

	o.emit("session.execution.started", fields{"sessionID": "a"}) // a compaction
	o.endTurn("a", "succeeded")
	o.shows("idle")

	o.startTurn("a")
	o.emit("permission.asked", fields{"sessionID": "a", "id": "p"})
	o.shows("needs_input permission")
	o.endTurn("a", "interrupted") // the request gets no reply
	o.shows("idle interrupted")
}

func TestAnOpenCode2TerminalKeepsOnlyTheTurnsThatItStarted(t *testing.T) {
	t.Parallel()
	o := newOpenCode2(t)
	first, second := o.openTerminal("a"), o.openTerminal("b")
	o.startTurn("a")
	first.show("")
	o.shows("working", "idle")
	second.show("a")
	second.show("b")
	o.shows("working", "idle")
	o.endTurn("a", "succeeded")
	if rows := o.Who().Agents; len(rows) != 2 {
		t.Fatalf("got %d rows, want 2", len(rows))
	}
	for _, row := range o.Who().Agents {
		if completed := row.LastTurn != ""; completed != (row.PID == first.cmd.Process.Pid) {
			t.Errorf("the row of pid %d has the last turn %q", row.PID, row.LastTurn)
		}
	}
}

func TestOpenCode2sCopiesOfThePluginReportAsOne(t *testing.T) {
	t.Parallel()
	o := newOpenCode2(t)
	o.emit("session.created", fields{"sessionID": "a"})
	o.startTurn("a")
	o.service.play(fields{"via": "factory"}) // for a second folder
	before := strings.Count(o.Read(wire), `"sequence"`)
	o.emit("permission.asked", fields{"sessionID": "a", "id": "p"})
	if sent := strings.Count(o.Read(wire), `"sequence"`) - before; sent != 1 {
		t.Errorf("one event made %d reports", sent)
	}
	o.service.play(fields{"via": "unload"})
	o.startTurn("b")
	o.shows("needs_input permission", "working")
}

func TestAnOpenCode2SessionWhoseFolderIsGoneAsksForAnother(t *testing.T) {
	t.Parallel()
	o := newOpenCode2(t)
	terminal := o.openTerminal("a")
	o.shows("idle")
	fixture.Must(t, os.Rename(o.Path("project"), o.Path("moved")))
	terminal.show("a")
	o.shows("needs_input question")
}
