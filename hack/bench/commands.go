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
	times := medians(c.Home, 400, baseline(b), hook, run{argv: []string{fixture.Binary(b), "version"}},
		run{[]string{"/bin/sh", "-c", `"$HOME/.local/share/reconciler/hook" claude StopFailure >/dev/null 2>&1 || true`}, payload})
	if c.Only().LastTurn != agent.Failed {
		b.Fatalf("the hook that was timed recorded nothing")
	}
	b.atMost(fmt.Sprintf("hook (%.2f ms to %.2f)", millis(times[1]), millis(times[0])), "%.1fx", ratio(times[1], times[0]), 6)
	noteWarm(b, c.Home, hook)
	b.note(fmt.Sprintf("hook as installed, with sh and the launcher (%.2f ms)", millis(times[3])), fmt.Sprintf("%.1fx", ratio(times[3], times[0])))
	b.note(fmt.Sprintf("version, which only starts the binary (%.2f ms)", millis(times[2])), fmt.Sprintf("%.1fx", ratio(times[2], times[0])))
}

func benchWho(b bench) {
	c := newCrowd(b, 300)
	who := run{argv: []string{fixture.Binary(b), "who", "--json"}}
	var previous time.Duration
	for _, sessions := range []int{10, 100, 1000} {
		c.grow(sessions)
		times := medians(c.Home, min(200, 50_000/sessions), baseline(b), who)
		name := fmt.Sprintf("who --json, %d sessions, 300 others (%.1f ms to %.2f)", sessions, millis(times[1]), millis(times[0]))
		if sessions == 100 {
			b.atMost(name, "%.1fx", ratio(times[1], times[0]), 15)
			noteWarm(b, c.Home, who)
		} else {
			b.note(name, fmt.Sprintf("%.1fx", ratio(times[1], times[0])))
		}
		if previous > 0 {
			b.atMost("  against a tenth of the sessions", "%.1fx", ratio(times[1], previous), 10)
		}
		previous = times[1]
	}
}
