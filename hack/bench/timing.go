package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"reconciler/hack/fixture"
)

// percentile returns the sample below which that share of the samples lies.
func percentile(samples []time.Duration, share float64) time.Duration {
	return slices.Sorted(slices.Values(samples))[int(share*float64(len(samples)-1))]
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// run is a command to time, from fork to exit.
type run struct {
	argv  []string
	stdin string // a file
}

// baseline is the least that starting a program can cost.
func baseline(b bench) run {
	path, err := exec.LookPath("true")
	fixture.Must(b, err)
	return run{argv: []string{path}}
}

// medians runs the commands in turn, round after round, and returns the median time of each.
func medians(home *fixture.Home, rounds int, runs ...run) []time.Duration {
	const warmUp = 5
	samples := make([][]time.Duration, len(runs))
	for range warmUp + rounds {
		for i, r := range runs {
			samples[i] = append(samples[i], r.time(home))
		}
	}
	result := make([]time.Duration, len(runs))
	for i := range runs {
		result[i] = percentile(samples[i][warmUp:], 0.5)
	}
	return result
}

// time opens its files first and uses no pipe, so that the baseline is not padded with our own work.
func (r run) time(home *fixture.Home) time.Duration {
	if r.stdin == "" {
		r.stdin = os.DevNull
	}
	stdin, err := os.Open(r.stdin)
	fixture.Must(home.T, err)
	defer stdin.Close()
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	fixture.Must(home.T, err)
	defer null.Close()

	began := time.Now()
	child, err := os.StartProcess(r.argv[0], r.argv, &os.ProcAttr{Dir: home.Dir, Env: home.Env, Files: []*os.File{stdin, null, os.Stderr}})
	fixture.Must(home.T, err)
	state, err := child.Wait()
	took := time.Since(began)
	if err != nil || !state.Success() {
		home.T.Fatalf("%v: %v, %v", r.argv, state, err)
	}
	return took
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// noteWarm gives the harsher ratio. Taking turns with a larger program slows /bin/true, which then
// finds cold caches and a sleeping core. Here each runs many times in a row.
func noteWarm(b bench, home *fixture.Home, r run) {
	var base, own []time.Duration
	for range 5 {
		base, own = append(base, medians(home, 30, baseline(b))...), append(own, medians(home, 30, r)...)
	}
	floor, took := percentile(base, 0.5), percentile(own, 0.5)
	b.note(fmt.Sprintf("  each run back to back (%.2f ms to %.2f)", millis(took), millis(floor)), fmt.Sprintf("%.1fx", ratio(took, floor)))
}
