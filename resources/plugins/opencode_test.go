package plugins

import (
	"fmt"
	"strings"
	"testing"
)

func (h *host) status(session, status string) {
	h.t.Helper()
	h.event("session.status", fields{"sessionID": session, "status": fields{"type": status}})
}

func (h *host) finish(session string) {
	h.t.Helper()
	h.event("message.updated", fields{"sessionID": session, "info": fields{"role": "assistant", "finish": "stop"}})
	h.status(session, "idle")
}

func TestAServersSessionsStayApart(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "opencode").open("serve")
	h.shows()
	h.status("a", "busy")
	h.status("b", "busy")
	h.event("session.created", fields{"info": fields{"id": "child", "parentID": "b"}})
	h.status("child", "busy")
	h.event("question.asked", fields{"sessionID": "child", "id": "q"})
	h.shows("needs_input question +", "working")
	h.finish("a")
	h.shows("needs_input question +", "idle completed")
	h.event("session.deleted", fields{"info": fields{"id": "a"}})
	h.shows("needs_input question +")
	h.play(fields{"via": "hook", "type": "dispose", "dir": h.Path("project")})
	h.shows()
}

func TestAServerForgetsItsOldestIdleSessions(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "kilo").open("serve")
	h.status("busy-throughout", "busy")
	for i := range 103 {
		h.event("session.created", fields{"info": fields{"id": fmt.Sprint("s", i)}})
	}
	h.status("busy-throughout", "busy")
	if rows := h.Who().Agents; len(rows) != 101 || rows[0].State != "working" || len(h.Who("--native-id", "s2").Agents) != 0 {
		t.Errorf("got %d rows, the first %+v", len(rows), rows[0])
	}
}

func TestOneOfTwoRequestsBeingAnsweredLeavesTheOther(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "opencode").open()
	h.status("a", "busy")
	h.event("permission.asked", fields{"sessionID": "a", "id": "1"})
	h.event("permission.asked", fields{"sessionID": "a", "id": "2"})
	h.event("permission.replied", fields{"sessionID": "a", "requestID": "1", "reply": "once"})
	h.shows("needs_input permission")
	h.event("permission.replied", fields{"sessionID": "a", "requestID": "2", "reply": "reject"})
	h.status("a", "idle")
	h.shows("idle interrupted")
}

func TestAnUnknownStatusIsShownAsSuch(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "opencode").open()
	h.status("a", "pondering")
	h.shows("unknown")
	if said := h.Run("doctor").Stdout; !strings.Contains(said, "a session status that it does not know") {
		t.Errorf("doctor says:\n%s", said)
	}
}

func TestMiMosActorsAndInteractiveCommands(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "mimocode").open()
	actor := func(id, status string) {
		h.event("actor.status", fields{"sessionID": "a", "actorID": id, "status": status})
	}
	h.status("a", "busy")
	for id, kind := range map[string]string{"scout": "explore", "chores": "checkpoint-writer"} {
		h.event("actor.registered", fields{"sessionID": "a", "actorID": id, "mode": "subagent", "agent": kind, "description": canary})
		actor(id, "running")
	}
	h.event("bash.interactive.asked", fields{"id": "k", "command": canary})
	h.shows("needs_input question +")
	h.event("bash.interactive.replied", fields{"id": "k", "output": canary})
	h.finish("a")
	h.shows("working +")
	actor("scout", "idle")
	h.shows("idle completed")
	h.sentNoProse()
}

func TestATurnThatEndsWithNoReplyAndNoErrorHasFailed(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "opencode").open()
	turn := func(reply fields, want string) {
		t.Helper()
		h.play(fields{"via": "hook", "type": "chat.message", "dir": h.Path("project"), "payload": fields{"sessionID": "a"}})
		h.status("a", "busy")
		h.event("message.updated", fields{"sessionID": "a", "info": reply})
		h.status("a", "idle")
		h.shows(want)
	}
	turn(fields{"role": "assistant"}, "idle failed")
	turn(fields{"role": "assistant", "error": fields{"name": "MessageAbortedError"}}, "idle interrupted")
	turn(fields{"role": "assistant", "finish": "stop"}, "idle completed")
}
