package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

const cleanupTimeout = 15 * time.Second

var errOutOfTime = errors.New("the two minutes were over")

// The results. look is for what only the user can confirm.
const (
	passed  = "ok"
	failed  = "FAILED"
	skipped = "skipped"
	look    = "look"
)

type check struct {
	name, what string
	timeout    time.Duration
	body       func(*run)
}

type result struct{ status, detail string }

// run is one check under way. It is a fixture.Skipper.
type run struct {
	ctx   context.Context
	ended chan result

	mu       sync.Mutex
	step     string
	cleanups []func()
	closed   bool
}

// report prints a line for each check, and reports whether none failed.
func report(ctx context.Context, out io.Writer, checks []check, redact func(string) string) bool {
	began, counts := time.Now(), map[string]int{}
	for _, c := range checks {
		r := c.run(ctx)
		counts[r.status]++
		fmt.Fprintf(out, "%-7s  %-13s  %s\n", r.status, c.name, agent.Printable(redact(r.detail)))
	}
	fmt.Fprintf(out, "\n%d ok, %d failed, %d skipped, %d for you to confirm, in %.0f s\n",
		counts[passed], counts[failed], counts[skipped], counts[look], time.Since(began).Seconds())
	return counts[failed] == 0
}

// run cleans up also after a body that hangs.
func (c check) run(ctx context.Context) (outcome result) {
	if ctx.Err() != nil {
		return result{failed, "not run: " + context.Cause(ctx).Error()}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("gave up after %s", c.timeout))
	r := &run{ctx: ctx, ended: make(chan result, 1), step: c.what}
	go r.call(func() {
		c.body(r)
		r.end(passed, c.what)
	})
	select {
	case outcome = <-r.ended:
	case <-ctx.Done():
		r.mu.Lock()
		outcome = result{failed, fmt.Sprintf("%v: %s", context.Cause(ctx), r.step)}
		r.mu.Unlock()
	}
	cancel()
	if !r.cleanUp() {
		return result{failed, outcome.detail + "; its cleanup did not finish"}
	}
	return outcome
}

func (r *run) call(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.Fatalf("panic: %v", cause)
		}
	}()
	f()
}

func (r *run) cleanUp() bool {
	r.mu.Lock()
	cleanups := r.cleanups
	r.closed = true
	r.mu.Unlock()
	done := make(chan struct{})
	go func() {
		for _, cleanup := range slices.Backward(cleanups) {
			cleanup()
		}
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(cleanupTimeout):
		return false
	}
}

// end stops the check. A fixture's message goes on with logs and screens, so only its first line is kept.
func (r *run) end(status, detail string) {
	first, _, _ := strings.Cut(detail, "\n")
	select {
	case r.ended <- result{status, first}:
	default:
	}
	runtime.Goexit()
}

func (*run) Helper() {}

func (r *run) Fatalf(format string, args ...any) { r.end(failed, fmt.Sprintf(format, args...)) }

func (r *run) Skipf(format string, args ...any) { r.end(skipped, fmt.Sprintf(format, args...)) }

// Cleanup of a check that has been given up calls f at once, and stops the check.
func (r *run) Cleanup(f func()) {
	r.mu.Lock()
	closed := r.closed
	r.cleanups = append(r.cleanups, f)
	r.mu.Unlock()
	if closed {
		f()
		runtime.Goexit()
	}
}

// TempDir is not in $TMPDIR, which on macOS is too long for a socket.
func (r *run) TempDir() string {
	dir, err := os.MkdirTemp("/tmp", "reconciler-smoke-")
	fixture.Must(r, err)
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// home returns a temporary home in which the user's own agents are not listed, asked or announced.
func (r *run) home() *fixture.Home {
	home := fixture.NewHome(r)
	home.Configure("allow.paths = ['~']\ncodex.socket = false\nnotify.on = []\nnotify.tmux = false\n")
	return home
}

// await waits until something holds. If the check's time runs out, the report says what it waited for.
func (r *run) await(what string, holds func() bool) {
	r.mu.Lock()
	r.step = "waiting until " + what
	r.mu.Unlock()
	for !holds() {
		select {
		case <-r.ctx.Done():
			runtime.Goexit()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// newRedactor returns a function that takes the binary's path and the user's home, name and host out of a text.
func newRedactor(binary string) func(string) string {
	host, _ := os.Hostname()
	short, _, _ := strings.Cut(host, ".")
	private := [][2]string{{binary, "reconciler"}, {os.Getenv("HOME"), "HOME"}, {host, "HOST"}, {short, "HOST"}}
	if u, err := user.Current(); err == nil {
		private = append(private, [2]string{u.HomeDir, "HOME"}, [2]string{u.Username, "USER"})
	}
	return func(text string) string {
		for _, p := range private {
			if len(p[0]) > 1 {
				text = regexp.MustCompile(`(?i)(^|[^\pL\pN])`+regexp.QuoteMeta(p[0])+`($|[^\pL\pN])`).ReplaceAllString(text, "${1}"+p[1]+"${2}")
			}
		}
		return text
	}
}
