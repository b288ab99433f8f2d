package plugins

import "testing"

func TestAmpsThreads(t *testing.T) {
	t.Parallel()
	h := newMachine(t, "amp").open()
	event := func(name, thread, status, want string) {
		t.Helper()
		h.event(name, fields{"thread": fields{"id": thread}, "status": status, "message": canary})
		h.shows(want)
	}
	event("session.start", "T-1", "", "idle")
	event("agent.start", "T-1", "", "working")
	h.event("thread.state", "awaiting-approval")
	h.shows("needs_input permission")
	h.event("thread.state", "running")
	event("session.start", "T-2", "", "working")
	event("agent.end", "T-1", "done", "idle completed")
	event("agent.end", "T-2", "cancelled", "idle interrupted")
	event("agent.end", "T-1", "error", "idle failed")
	h.sentNoProse()
}
