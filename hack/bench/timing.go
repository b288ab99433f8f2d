package main

import (
	"math/rand/v2"
	"os"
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

// medians runs the commands in turn, round after round, and returns the median time of each.
func medians(home *fixture.Home, rounds int, runs ...run) []time.Duration {
	const warmUp = 5
	samples := make([][]time.Duration, len(runs))
	for range warmUp + rounds {
		for _, i := range rand.Perm(len(runs)) { // so that none always finds the caches as another left them
			samples[i] = append(samples[i], runs[i].time(home))
		}
	}
	result := make([]time.Duration, len(runs))
	for i := range runs {
		result[i] = percentile(samples[i][warmUp:], 0.5)
	}
	return result
}

// time opens its files first and uses no pipe, so that the time is not padded with our own work.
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
