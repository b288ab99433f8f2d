package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
)

// A cost is what one run of a program took.
type cost struct {
	wall, processor time.Duration
	mebibytes       float64
}

func (c cost) String() string {
	return fmt.Sprintf("%.3f s processor, %.3f s wall, %.0f MiB", c.processor.Seconds(), c.wall.Seconds(), c.mebibytes)
}

// measure runs a command under GNU time, for its memory: a child of this program would report ours if that is more.
func measure(home *fixture.Home, argv ...string) (cost, string) {
	cmd := home.Command("/usr/bin/time", append([]string{"--format=%M", "--output=" + home.Path("peak")}, argv...)...)
	began := time.Now()
	out, err := cmd.Output()
	c := cost{wall: time.Since(began)}
	fixture.Must(home.T, err)
	c.processor = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.mebibytes = fixture.Decode[float64](home.T, home.Read("peak")) / 1024
	return c, string(out)
}

// typical returns the median times, and the most memory.
func typical(costs []cost) (c cost) {
	var wall, processor []time.Duration
	for _, one := range costs {
		wall, processor, c.mebibytes = append(wall, one.wall), append(processor, one.processor), max(c.mebibytes, one.mebibytes)
	}
	c.wall, c.processor = percentile(wall, 0.5), percentile(processor, 0.5)
	return c
}

// benchUsageGrowth times a first run on two sizes of history.
func benchUsageGrowth(b bench) {
	var small cost
	for _, size := range []int64{200e6, 2000e6} {
		home, history := newHistory(b, size)
		first := usageOf(home, history.Total())
		fixture.Must(b, os.RemoveAll(home.Dir))
		b.note(fmt.Sprintf("usage, first run on %d MB", history.Bytes/1e6), first.String())
		if small != (cost{}) {
			b.note("  processor, against a tenth of the history", fmt.Sprintf("%.1fx", ratio(first.processor, small.processor)))
		}
		small = first
	}
}

func newHistory(b bench, size int64) (*fixture.Home, *corpus.History) {
	home := fixture.NewHome(b)
	history, err := corpus.Write(home.Dir, size, 1)
	fixture.Must(b, err)
	fixture.Must(b, exec.Command("sync").Run()) // or our commit would wait for the history to reach the disk
	return home, history
}

// usageOf measures a report, and checks its total.
func usageOf(home *fixture.Home, billed corpus.Counts) cost {
	c, out := measure(home, fixture.Binary(home.T), "usage", "--since=2026-01-01", "--json")
	if got := fixture.Decode[struct{ Total corpus.Counts }](home.T, out).Total; got != billed {
		home.T.Fatalf("usage gives %+v, but %+v was billed", got, billed)
	}
	return c
}

// benchUsage has both programs report each day of the whole history.
func benchUsage(b bench) {
	const size, rounds = 500e6, 5
	ccusage, err := exec.LookPath(os.Getenv("CCUSAGE"))
	if err != nil {
		b.Fatalf("CCUSAGE must name ccusage's program, as `make bench` has it: %v", err)
	}
	home, history := newHistory(b, size)
	billed := history.Total()
	ours := func() cost { return usageOf(home, billed) }
	largest := largestTranscript(b, history)
	var theirs, first, later, grown []cost
	for round := range rounds {
		c, out := measure(home, ccusage, "daily", "--offline", "--json")
		if !strings.Contains(out, "claude-opus") || !strings.Contains(out, "gpt-5") {
			b.Fatalf("ccusage did not read both agents' files: %.500s", out)
		}
		fixture.Must(b, os.RemoveAll(home.Env.StateDir()))
		theirs, first, later = append(theirs, c), append(first, ours()), append(later, ours())
		home.Append(largest, "", fmt.Sprintf(`{"type":"assistant","timestamp":"2026-10-01T00:00:00Z","message":{"id":"new-%d","model":"claude-opus-4-6","usage":{"output_tokens":1}}}`, round))
		billed = billed.Plus(corpus.Counts{Requests: 1, Output: 1})
		grown = append(grown, ours())
	}
	base := typical(theirs)
	b.note(fmt.Sprintf("ccusage, %d MB in %d files, %d responses", history.Bytes/1e6, len(history.Files), history.Total().Requests), base.String())
	for _, row := range []struct {
		name  string
		cost  cost
		share float64
	}{{"first run", typical(first), 0.5}, {"later run", typical(later), 0.1}, {"after a new line", typical(grown), 0.1}} {
		b.note("usage, "+row.name, row.cost.String())
		b.atMost("  processor, to ccusage's", "%.2fx", ratio(row.cost.processor, base.processor), row.share)
		b.atMost("  wall, to ccusage's", "%.2fx", ratio(row.cost.wall, base.wall), 1.5*row.share)
		b.aim("%.2fx", ratio(row.cost.wall, base.wall), row.share)
		b.atMost("  memory", "%.0f MiB", row.cost.mebibytes, 64)
	}
}

func largestTranscript(b bench, history *corpus.History) string {
	size := func(path string) int {
		info, err := os.Stat(path)
		fixture.Must(b, err)
		return int(info.Size())
	}
	claude := slices.DeleteFunc(slices.Clone(history.Files), func(path string) bool { return !strings.Contains(path, "/.claude/") })
	return slices.MaxFunc(claude, func(a, b string) int { return size(a) - size(b) })
}
