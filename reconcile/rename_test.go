package reconcile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestAnAgentThatChangesItsIDHasNotEnded(t *testing.T) {
	row := func(id agent.ID, state agent.State, nativeIDs ...string) agent.Agent {
		return agent.Agent{ID: id, Status: agent.Status{State: state}, NativeIDs: nativeIDs, ProcessOnly: id == "p"}
	}
	process, thread := row("p", agent.Unknown, "process"), row("a", agent.Idle, "thread", "process")
	paired := thread
	paired.PairedByFolder = true
	showing := func(id agent.ID, session string) agent.Agent {
		a := row(id, agent.Working, "process of "+string(id))
		a.SessionIDs = []string{session}
		return a
	}
	hosted := row("s", agent.Working, "session")
	type rows = []agent.Agent
	for name, c := range map[string]struct {
		story []rows
		want  string
	}{
		"a process begins a session":            {[]rows{{process}, {thread}, {}}, "p >unknown, a(p) unknown>idle, a idle>gone"},
		"a terminal changes threads":            {[]rows{{thread}, {row("b", agent.Idle, "new", "process")}}, "a >idle, b(a) idle>idle"},
		"a process joins a session":             {[]rows{{process}, {process, row("a", agent.Idle, "thread")}, {thread}}, "p >unknown, a >idle, a(p) idle>idle"},
		"a run that shared a folder":            {[]rows{{paired}, {process}}, "a >idle, a idle>gone, p >unknown"},
		"another session's terminal":            {[]rows{{thread}, {thread, row("b", agent.Idle, "new")}, {row("b", agent.Idle, "new", "process")}}, "a >idle, b >idle, a idle>gone"},
		"a turn outlives its terminal":          {[]rows{{showing("t", "session")}, {hosted}}, "t >working, s(t) working>working"},
		"a terminal opens a running turn":       {[]rows{{hosted}, {hosted, showing("t", "other")}, {showing("t", "session")}}, "s >working, t >working, t(s) working>working"},
		"one of a session's two terminals ends": {[]rows{{showing("t", "session")}, {showing("t", "session"), showing("u", "session")}, {showing("u", "session")}}, "t >working, u >working, t working>gone"},
		"a session in a new terminal":           {[]rows{{process}, {row("a", agent.Idle, "thread", "other")}}, "p >unknown, a >idle, p unknown>gone"},
	} {
		var tracker reconcile.Tracker
		var got []string
		now := time.Now()
		for _, agents := range c.story {
			for range 2 {
				now = now.Add(time.Second)
				for _, tr := range tracker.Update(reconcile.Snapshot{Agents: agents}, now).Transitions {
					got = append(got, strings.Replace(fmt.Sprintf("%s(%s) %s>%s", tr.ID, tr.PreviousID, tr.From, tr.To), "()", "", 1))
				}
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
