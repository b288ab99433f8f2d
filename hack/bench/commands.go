package main

import (
	"fmt"
	"strconv"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// crowd is a home with idle Claude sessions, each in a worktree of its own, ten to a repository,
// and each with a finished turn on record.
type crowd struct {
	*fixture.Home
	sessions []*fixture.Claude
}

func newCrowd(b bench, otherProcesses int) *crowd {
	c := &crowd{Home: fixture.NewHome(b)}
	c.Write(".claude/settings.json", "{}\n")
	for range otherProcesses {
		c.Start("other", ".")
	}
	return c
}

func (c *crowd) grow(sessions int) {
	for i := len(c.sessions); i < sessions; i++ {
		repo, name := fmt.Sprintf("src/app%d", i/10), fmt.Sprintf("task-%d", i)
		if i%10 == 0 {
			c.Repo(repo, "acme/app"+strconv.Itoa(i/10))
		}
		session := c.StartClaude(c.Worktree(repo, "src/"+name, name))
		session.Event("Stop", nil)
		c.sessions = append(c.sessions, session)
	}
	if listed := len(c.Who("--state", "idle").Agents); listed != sessions {
		c.T.Fatalf("%d of %d sessions are listed", listed, sessions)
	}
}

func benchHook(b bench) {
	c := newCrowd(b, 0)
	c.grow(1)
	session := c.sessions[0]
	c.OK("install", "claude")
	c.Env = append(c.Env, "CLAUDE_PID="+strconv.Itoa(session.PID))
	payload := c.Write("payload.json", fixture.JSON(b, fixture.Fields{
		"session_id": session.SessionID, "cwd": session.Dir, "hook_event_name": "StopFailure",
		"transcript_path": c.Path(".claude/projects/app/" + session.SessionID + ".jsonl"), "last_assistant_message": "The request failed.",
	}))
	hook := run{[]string{fixture.Binary(b), "hook", "claude", "StopFailure"}, payload}
	hook.time(c.Home)
	if c.Only().LastTurn != agent.Failed {
		b.Fatalf("the hook that was timed recorded nothing")
	}
	times := medians(c.Home, 1000, run{[]string{b.baseline(), "hook", "claude", "StopFailure"}, payload}, hook,
		run{[]string{"/bin/sh", "-c", `"$HOME/.local/share/reconciler/hook" claude StopFailure >/dev/null 2>&1 || true`}, payload})
	b.atMost(fmt.Sprintf("hook, to the baseline (%.2f ms to %.2f)", millis(times[1]), millis(times[0])), "%.2fx", ratio(times[1], times[0]), noSlower)
	b.note("  as installed, with sh and the launcher", fmt.Sprintf("%.2f ms", millis(times[2])))
}

// noSlower allows for the difference between two copies of one binary.
const noSlower = 1.02

func benchWho(b bench) {
	c := newCrowd(b, 300)
	who := func(binary string) run { return run{argv: []string{binary, "who", "--json"}} }
	var previous time.Duration
	for _, sessions := range []int{10, 100, 1000} {
		c.grow(sessions)
		times := medians(c.Home, min(300, 30_000/sessions), who(b.baseline()), who(fixture.Binary(b)))
		name := fmt.Sprintf("who --json, %d sessions, to the baseline (%.1f ms to %.1f)", sessions, millis(times[1]), millis(times[0]))
		if sessions == crowdSize {
			b.atMost(name, "%.2fx", ratio(times[1], times[0]), noSlower)
			b.aim("%.2fx", ratio(times[1], times[0]), 0.9)
		} else {
			b.note(name, fmt.Sprintf("%.2fx", ratio(times[1], times[0])))
		}
		if previous > 0 {
			b.atMost("  against a tenth of the sessions", "%.1fx", ratio(times[1], previous), 10)
		}
		previous = times[1]
	}
}
