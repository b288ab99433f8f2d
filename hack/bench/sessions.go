package main

import (
	"fmt"
	"os"
	"time"

	"reconciler/hack/fixture"
)

// benchNew times `new` against the same steps by hand: git's worktree, and a stand-in's start in tmux.
func benchNew(b bench) {
	home := fixture.NewConfinedHome(b, "")
	tmux := home.InstallClaude(b)
	tmux.Session(80, 24, "cat")
	var ours, byHand []time.Duration
	for n := range 15 {
		began := time.Now()
		dir := home.Worktree("app", fmt.Sprint("hand-", n), fmt.Sprint("hand-", n))
		pane := tmux.Open("exec claude", "new-window", "-c", dir)
		for !exists(home.Path(fmt.Sprintf(".claude/sessions/%d.json", pane.PID))) {
			time.Sleep(time.Millisecond)
		}
		byHand = append(byHand, time.Since(began))

		cmd := home.Command(fixture.Binary(b), "new", fmt.Sprint("task-", n))
		cmd.Dir, began = home.Path("app"), time.Now()
		fixture.Must(b, cmd.Run())
		ours = append(ours, time.Since(began))
	}
	name := fmt.Sprintf("new, beyond git and the agent (%.0f ms)", millis(percentile(byHand, 0.5)))
	b.atMost(name, "%.0f ms", millis(percentile(ours, 0.5)-percentile(byHand, 0.5)), 300)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func benchPs(b bench) {
	c := newCrowd(b, 900)
	c.grow(100)
	b.atMost("ps --json, 100 agents among 1,000 processes", "%.0f ms", millis(medians(c.Home, 15, run{argv: []string{fixture.Binary(b), "ps", "--json"}})[0]), 200)
}
