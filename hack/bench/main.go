// Bench measures the built binary against its targets: `make bench`, or `make bench ONLY="hook who"`.
// Where a ratio applies, both sides are measured in one run, interleaved, so that it says more about
// the program than about the machine. It exits 1 if a target is missed.
package main

import (
	"fmt"
	"os"
	"slices"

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

func main() {
	missed := false
	for _, benchmark := range []struct {
		name string
		run  func(bench)
	}{
		{"hook", benchHook},
		{"who", benchWho},
		{"worktrees", benchWorktrees},
		{"fleet", benchFleet},
		{"logs", benchLogs},
		{"usage", benchUsage},
		{"usage-growth", benchUsageGrowth},
		{"history", benchHistory},
		{"wrapper", benchWrapper},
		{"memory", benchMemory},
		{"idle", func(b bench) { benchIdle(b, 0, 0.35) }},
		{"idle-jobs", func(b bench) { benchIdle(b, 3000, 0.5) }},
		{"watch", benchWatch},
		{"web", benchWeb},
		{"control", benchControl},
		{"latency", benchLatency},
		{"lifetimes", benchLifetimes},
	} {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], benchmark.name) {
			finished := fixture.RunProgram(func(p *fixture.Program) { benchmark.run(bench{p, &missed}) })
			missed = missed || !finished
		}
	}
	if missed {
		os.Exit(1)
	}
}
