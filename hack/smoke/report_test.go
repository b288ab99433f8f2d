package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/hack/fixture"
)

func TestTheReportTellsEachEndAndCleansUp(t *testing.T) {
	t.Setenv("HOME", "/Users/private")
	synctest.Test(t, func(t *testing.T) {
		var dir string
		var out strings.Builder
		if report(t.Context(), &out, []check{
			{"good", "works", time.Second, func(*run) {}},
			{"bad", "", time.Second, func(r *run) { r.Fatalf("open /Users/private/x: refused\nscreen text") }},
			{"broken", "", time.Second, func(*run) { panic("oops") }},
			{"absent", "", time.Second, func(r *run) { r.Skipf("no tmux") }},
			{"stuck", "", time.Second, func(r *run) {
				dir = r.TempDir()
				r.await("it happens", func() bool { return false })
			}},
		}, newRedactor("")) {
			t.Error("it passed")
		}
		const want = "ok good works FAILED bad open HOME/x: refused FAILED broken panic: oops skipped absent no tmux " +
			"FAILED stuck gave up after 1s: waiting until it happens 1 ok, 3 failed, 1 skipped, 0 for you to confirm, in 1 s"
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("got %s", got)
		}
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			t.Errorf("%q remains: %v", dir, err)
		}
	})
}

func TestASkipIsNoFailureButACheckThatWasNotReachedIs(t *testing.T) {
	skip, redact := []check{{"absent", "", time.Minute, func(r *run) { r.Skipf("no tmux") }}}, newRedactor("")
	var out strings.Builder
	late, cancel := context.WithCancelCause(t.Context())
	cancel(errOutOfTime)
	if !report(t.Context(), &out, skip, redact) || report(late, &out, skip, redact) {
		t.Error(out.String())
	}
	fixture.WantIn(t, out.String(), "not run: the two minutes were over")
}
