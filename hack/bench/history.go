package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// benchHistory times `history` on a day of one parent with a new worker every 90 s, and on ten such days.
func benchHistory(b bench) {
	home := fixture.NewHome(b)
	history := func(days int) run {
		state := home.Path(fmt.Sprint("state", days))
		writeJournal(home, filepath.Join(state, "reconciler/history"), days)
		argv := []string{"/usr/bin/env", "XDG_STATE_HOME=" + state, fixture.Binary(b), "history", "--since=30d"}
		output := fixture.Finish(b, home.Command(argv[0], argv[1:]...)).Stdout
		if rows := strings.Count(output, " bot "); rows != days*workersPerDay+1 {
			b.Fatalf("%d days have %d rows", days, rows)
		}
		return run{argv: argv}
	}
	times := medians(home, 7, history(1), history(10))
	b.note(fmt.Sprintf("history, one parent and %d workers", workersPerDay), fmt.Sprintf("%.0f ms", millis(times[0])))
	b.atMost(fmt.Sprintf("history, ten times that (%.0f ms), against that", millis(times[1])), "%.1fx", ratio(times[1], times[0]), 13)
}

const workersPerDay = 960

func writeJournal(home *fixture.Home, dir string, days int) {
	began := agent.Stamp(time.Now().Add(-time.Duration(days) * 24 * time.Hour))
	parent := agent.NewID("bot", "parent")
	var lines strings.Builder
	for i := range days * workersPerDay {
		line := func(second int, id, parent agent.ID, to agent.State) {
			lines.WriteString(fixture.JSON(home.T, agent.Transition{
				Version: 1, Time: began.Add(time.Duration(90*i+second) * time.Second), ID: id, Tool: "bot", To: to, Parent: parent,
				Worktree: agent.Worktree{Path: "/home/user/app", Repo: "acme/app", Branch: "main"},
			}) + "\n")
		}
		worker := agent.NewID("bot", fmt.Sprint(i))
		line(0, parent, "", agent.Working)
		line(5, worker, parent, agent.Working)
		line(40, worker, parent, agent.Idle)
		line(45, worker, parent, agent.Gone)
		line(50, parent, "", agent.Idle)
	}
	home.Write(filepath.Join(dir, began.Format("20060102T150405.000Z.jsonl")), lines.String())
}
