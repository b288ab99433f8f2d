package plugins

import (
	"testing"
	"time"

	"reconciler/hack/fixture"
)

func TestOpenCodeReportsItsContextTasksAndLimit(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "opencode").open()
	h.status("a", "busy")
	model := fields{"providerID": "p", "id": "m", "limit": fields{"context": 200}}
	h.play(fields{"via": "hook", "type": "chat.params", "dir": h.Path("project"), "payload": fields{"model": model}})
	tokens := fields{"input": 10, "output": 20, "reasoning": 30, "cache": fields{"read": 15, "write": 3}}
	h.event("message.updated", fields{"sessionID": "a", "info": fields{"role": "assistant", "providerID": "p", "modelID": "m", "tokens": tokens}})
	h.event("todo.updated", fields{"sessionID": "a", "todos": []fields{{"content": canary, "status": "completed"}, {"status": "pending"}, {"status": "cancelled"}}})
	fixture.WantIn(t, fixture.JSON(t, h.Who().Agents[0]), `"usage":{"model":"m","context_tokens":78,"context_percent":39}`, `"tasks":{"done":1,"total":2}`)

	for _, c := range []struct {
		message string
		wait    time.Duration
		limited bool
	}{{"Rate limit " + canary, time.Hour, true}, {"Service unavailable", time.Hour, false}, {"Too Many Requests", 2 * time.Second, false}} {
		h.event("session.status", fields{"sessionID": "a", "status": fields{"type": "retry", "message": c.message, "next": time.Now().Add(c.wait).UnixMilli()}})
		if until := h.Who().Agents[0].LimitedUntil; until.IsZero() == c.limited {
			t.Errorf("after %q for %s it is limited until %s", c.message, c.wait, until)
		}
	}
	h.sentNoProse()
}
