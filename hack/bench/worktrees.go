package main

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/checkouts"
)

// newForest makes 100 worktrees of a repository of 5,000 files, each from another commit of main.
// Ten have a live agent and uncommitted work, with one conflict and one overlap among them. Of the
// rest, a third are unmerged, a third merged, and a third squashed and then changed again.
func newForest(b bench) *fixture.Home {
	const worktrees, files, agents = 100, 5000, 10
	home := fixture.NewHome(b)
	home.Repo("app", "acme/app")
	name := func(i int) string { return fmt.Sprintf("pkg%03d/file%02d.go", i%250, i/250) }
	for i := range files {
		home.Write("app/"+name(i), "") // git status reads no content, and this saves 2 GB of disk
	}
	commit := func(dir, file, text string) {
		home.Write(dir+"/"+file, text)
		home.Git(dir, "add", file)
		home.Git(dir, "commit", "-qm", "Work")
	}
	lines := strings.Repeat("line\n", 40)
	home.Git("app", "add", "-A")
	commit("app", "shared.go", "first\n"+lines+"last\n")
	for i := range worktrees {
		branch := fmt.Sprint("task-", i)
		dir := home.Worktree("app", "trees/"+branch, branch)
		commit(dir, name(2*i), lines)
		commit(dir, name(2*i+1), lines)
		switch {
		case i < agents:
			home.Write(dir+"/"+name(1000+i), lines)
			home.Write(dir+"/"+branch+".go", lines)
			home.StartClaude(dir)
		case i%3 == 1:
			home.Git("app", "merge", "-q", "--no-ff", "-m", "Merge", branch)
		case i%3 == 2:
			home.Git("app", "merge", "-q", "--squash", branch)
			home.Git("app", "commit", "-qm", "Squash")
		}
		commit("app", name(2*i+2000), lines)
		if i >= agents && i%3 == 2 {
			commit("app", name(2*i), "changed again\n")
		}
	}
	home.Write("trees/task-0/both.go", "zero\n")
	home.Write("trees/task-1/both.go", "one\n")
	home.Write("trees/task-2/shared.go", "two\n"+lines+"last\n")
	home.Write("trees/task-3/shared.go", "first\n"+lines+"three\n")
	return home
}

func benchWorktrees(b bench) {
	home := newForest(b)
	report := fixture.Decode[checkouts.Report](b, home.OK("worktrees", "--json"))
	verdicts := map[checkouts.Verdict]int{}
	for _, w := range report.Worktrees {
		verdicts[w.Verdict]++
	}
	if got := fmt.Sprint(verdicts); got != "map[in_use:10 main:1 merged:60 unmerged:30]" || len(report.Collisions) != 2 {
		b.Fatalf("verdicts %s, collisions %v, errors %v", got, report.Collisions, report.Errors)
	}
	ours := run{argv: []string{fixture.Binary(b), "worktrees", "--json"}}
	loop := run{argv: []string{"/bin/sh", "-c", `for dir in app trees/*; do git -C "$dir" status; done`}}
	times := medians(home, 7, loop, ours)
	b.atMost(fmt.Sprintf("worktrees, 100 of 5,000 files (%.0f ms to %.0f)", millis(times[1]), millis(times[0])), "%.2fx", ratio(times[1], times[0]), 1.2)
	b.aim("%.2fx", ratio(times[1], times[0]), 1)
	own, base := childTime(home, ours), childTime(home, loop)
	b.note(fmt.Sprintf("  processor time (%.0f ms to %.0f)", millis(own), millis(base)), fmt.Sprintf("%.2fx", ratio(own, base)))
}

// childTime returns the processor time that a command and its children use.
func childTime(home *fixture.Home, r run) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		fixture.Must(home.T, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	r.time(home)
	return used() - before
}
