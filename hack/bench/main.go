// Bench measures the built binary against its targets: `make bench`, or `make bench ONLY="hook who"`.
// Where a ratio applies, both sides are measured in one run, interleaved, so that it says more about
// the program than about the machine. It exits 1 if a target is missed.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"reconciler/hack/fixture"
)

// bench is what a benchmark gets: a fixture's T, and a place for its figures.
type bench struct {
	*fixture.Program
	missed *bool
}

// note prints a figure that has no target.
func (b bench) note(name, figure string) { fmt.Printf("%-58s %s\n", name, figure) }

// atMost prints a figure beside its target. format has one verb, for either number.
func (b bench) atMost(name, format string, got, target float64) {
	verdict := "ok"
	if got > target {
		verdict, *b.missed = "MISSED", true
	}
	b.note(name, fmt.Sprintf("%-12s %s (at most %s)", fmt.Sprintf(format, got), verdict, fmt.Sprintf(format, target)))
}

// aim prints a goal that is too close to the figure for a user to feel the difference. Missing it is
// reported, and does not fail the run.
func (b bench) aim(format string, got, goal float64) {
	verdict := "reached"
	if got > goal {
		verdict = "not reached"
	}
	b.note("  the aim of "+fmt.Sprintf(format, goal), verdict)
}

// baseline returns the earlier release that this one takes turns with.
func (b bench) baseline() string {
	path, err := exec.LookPath(os.Getenv("BASELINE"))
	if err != nil {
		b.Fatalf("BASELINE must name an earlier build, as `make bench` has it: %v", err)
	}
	return path
}

func main() {
	missed := false
	for _, benchmark := range []struct {
		name string
		run  func(bench)
	}{
		{"hook", benchHook},
		{"who", benchWho},
		{"new", benchNew},
		{"ps", benchPs},
		{"worktrees", benchWorktrees},
		{"fleet", benchFleet},
		{"logs", benchLogs},
		{"usage", benchUsage},
		{"usage-growth", benchUsageGrowth},
		{"search", benchSearch},
		{"last-turn", benchLastTurn},
		{"history", benchHistory},
		{"wrapper", benchWrapper},
		{"memory", benchMemory},
		{"idle", benchIdle},
		{"idle-jobs", benchIdleJobs},
		{"watch", benchWatch},
		{"web", benchWeb},
		{"control", benchControl},
		{"latency", benchLatency},
		{"lifetimes", benchLifetimes},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], benchmark.name) {
			began := time.Now()
			finished := fixture.RunProgram(func(p *fixture.Program) { benchmark.run(bench{p, &missed}) })
			missed = missed || !finished
			fmt.Printf("(%s took %.0f s)\n\n", benchmark.name, time.Since(began).Seconds())
		}
	}
	if missed {
		os.Exit(1)
	}
}
