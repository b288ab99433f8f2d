package codex

import (
	"testing"
	"time"
)

// Seen with the real Codex: terminals opened two seconds apart in one folder, only some of them prompted.
func TestTerminalsOpenedInARowKeepTheirOwnThreads(t *testing.T) {
	const n = 4
	began := time.Unix(1_800_000_000, 0)
	for prompted := range 1 << n {
		var terminals []*terminal
		var sessions []*session
		for i := range n {
			started := began.Add(time.Duration(i) * 2 * time.Second)
			s := &session{thread: &thread{opened: started.Add(time.Second)}}
			if s.family = []*thread{s.thread}; prompted>>i&1 == 1 {
				s.dir = "/app"
			}
			terminals, sessions = append(terminals, &terminal{dir: "/app", started: started, usesRoot: true}), append(sessions, s)
		}
		pair(terminals, sessions, began, began.Add(time.Minute))
		for i, s := range sessions {
			if s.terminal != terminals[i] {
				t.Errorf("prompted %04b: thread %d does not have its own terminal", prompted, i)
			}
		}
	}
}

// Seen with the real Codex on a busy machine: a second terminal opens while the first waits for the daemon.
func TestTerminalsThatWaitedForTheDaemonKeepTheirOrder(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1_800_000_000+second, 0) }
	terminals := []*terminal{{dir: "/app", started: at(0)}, {dir: "/app", started: at(6)}}
	var sessions []*session
	for _, opened := range []int64{12, 13} {
		th := &thread{opened: at(opened), rollout: rollout{dir: "/app"}}
		sessions = append(sessions, &session{thread: th, family: []*thread{th}})
	}
	pair(terminals, sessions, at(9), at(20))
	if sessions[0].terminal != terminals[0] || sessions[1].terminal != terminals[1] {
		t.Error("a thread does not have its own terminal")
	}
}
