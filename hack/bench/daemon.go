package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/hack/fixture"
)

const crowdSize = 100

// rest is what a daemon used while nothing happened.
type rest struct {
	percent, privateMiB, childFaults float64
	logged                           int
	written                          []string
}

// atRest runs a daemon with the default config, and measures it once its start is over.
func (c *crowd) atRest(b bench, binary string, window time.Duration) (r rest) {
	const warmUp = 7 * time.Second
	fixture.Must(b, c.Command(binary, "install", "claude").Run())
	d := c.LaunchDaemon(binary, "--log-level=info")
	defer d.Stop(syscall.SIGTERM)
	time.Sleep(warmUp)
	if listed := d.Count("transition", "to=idle"); listed != crowdSize {
		b.Fatalf("%s saw %d of %d sessions", binary, listed, crowdSize)
	}
	p := proc{b, d.PID}
	began, spent, faults, logged := time.Now(), p.cpu(), p.childFaults(), len(d.Log())
	for time.Since(began) < window {
		time.Sleep(time.Second)
		r.privateMiB = max(r.privateMiB, p.mib("RssAnon"))
	}
	r.percent = 100 * ratio(p.cpu()-spent, time.Since(began))
	r.childFaults, r.logged, r.written = p.childFaults()-faults, len(d.Log())-logged, writtenSince(c.Home, began)
	return r
}

func benchIdle(b bench) {
	const window = 30 * time.Second
	c := newCrowd(b, 0)
	c.grow(crowdSize)
	base := c.atRest(b, b.baseline(), window)
	own := c.atRest(b, fixture.Binary(b), window)
	b.atMost(fmt.Sprintf("daemon at rest, to the baseline (%.2f%% of a core to %.2f%%)", own.percent, base.percent), "%.2fx", own.percent/base.percent, 0.5)
	b.atMost(fmt.Sprintf("  private memory (the baseline has %.1f MiB)", base.privateMiB), "%.1f MiB", own.privateMiB, 10)
	b.atMost("  page faults of subprocesses", "%.0f", own.childFaults, 0)
	b.atMost("  files written beside the heartbeat "+strings.Join(own.written, " "), "%.0f", float64(len(own.written)), 0)
	b.atMost("  lines logged", "%.0f", float64(own.logged), 0)
}

// benchIdleJobs shows how the cost at rest grows with what Claude Code leaves behind.
func benchIdleJobs(b bench) {
	const jobs = 3000
	c := newCrowd(b, 0)
	c.grow(crowdSize)
	for i := range jobs {
		ended := time.Now().Add(-time.Duration(i+1) * time.Hour).Format(time.RFC3339)
		c.Write(fmt.Sprintf(".claude/jobs/%08x/state.json", i), fixture.JSON(b, fixture.Fields{
			"state": "done", "tempo": "idle", "sessionId": fmt.Sprintf("00000000-0000-4000-8000-%012x", i),
			"cwd": c.sessions[i%crowdSize].Dir, "createdAt": ended, "updatedAt": ended,
		}))
	}
	time.Sleep(5 * time.Second) // with the warm-up, the sessions' last change is no longer recent
	own := c.atRest(b, fixture.Binary(b), 20*time.Second)
	b.atMost(fmt.Sprintf("daemon at rest with %d old jobs: share of a core", jobs), "%.2f%%", own.percent, 0.5)
	b.atMost("  private memory", "%.1f MiB", own.privateMiB, 10)
}

// writtenSince includes folders, whose times show a file that came and went.
func writtenSince(home *fixture.Home, since time.Time) []string {
	var written []string
	heartbeat, beats := filepath.Join(home.Env.StateDir(), "daemon.json"), false
	fixture.Must(home.T, filepath.Walk(home.Dir, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil || info.ModTime().Before(since) || path == home.Env.StateDir():
		case strings.HasPrefix(path, heartbeat):
			beats = true
		default:
			written = append(written, home.Env.Abbreviate(path))
		}
		return nil
	}))
	if !beats {
		home.T.Fatalf("the daemon wrote no heartbeat")
	}
	return written
}

// benchLatency times from a change to the end of the pass that sees it, by the daemon's own log.
func benchLatency(b bench) {
	const rounds, repairs, pause = 40, 3, 150 * time.Millisecond
	c := newCrowd(b, 0)
	c.grow(crowdSize)
	c.OK("install", "claude")
	d := c.StartDaemon()
	until := func(change func(), message string, attrs ...string) time.Duration {
		time.Sleep(pause)
		began := time.Now()
		change()
		for {
			if took := d.Await(message, attrs...).Time().Sub(began); took > 0 {
				return took
			}
		}
	}

	var changes, kills, wipes []time.Duration
	for _, session := range c.sessions[:rounds] {
		changes = append(changes, until(func() { session.SetStatus("waiting", "permission prompt") }, "pass", "waiting=1"))
		kills = append(kills, until(session.Kill, "pass", "waiting=0", "agents="+strconv.Itoa(crowdSize-1)))
		c.StartClaude(session.Dir)
	}
	for range repairs {
		wipes = append(wipes, until(func() { c.Write(".claude/settings.json", "{}\n") }, "repaired", "tool=claude"))
		if !strings.Contains(c.Read(".claude/settings.json"), "reconciler/hook") {
			b.Fatalf("the repair that was timed put no hook back")
		}
	}
	b.atMost(fmt.Sprintf("state change to the pass that sees it, p95 (median %.0f ms)", millis(percentile(changes, 0.5))),
		"%.0f ms", millis(percentile(changes, 0.95)), 100)
	b.atMost(fmt.Sprintf("kill -9 to the pass that sees it, p95 (median %.0f ms)", millis(percentile(kills, 0.5))),
		"%.0f ms", millis(percentile(kills, 0.95)), 100)
	b.atMost("wiped hooks are back, slowest", "%.2f s", slices.Max(wipes).Seconds(), 5)
}

// benchLifetimes has every agent settle and end, so that each goes through all that has a memory.
func benchLifetimes(b bench) {
	const batches, batch, compared = 20, 250, 5
	home := fixture.NewHome(b)
	home.Configure("[metrics]\ntextfile = \"~/reconciler.prom\"\n")
	app := home.Repo("app", "acme/app")
	d := home.StartDaemon()
	p := proc{b, d.PID}
	var memory, files []float64
	for range batches {
		liveAndDie(home, d, app, batch)
		memory, files = append(memory, p.mib("RssAnon")), append(files, p.openFiles())
	}
	// The heap swings with each collection, so the means of two stretches are compared.
	early, late := mean(memory[compared:2*compared]), mean(memory[batches-compared:])
	b.atMost(fmt.Sprintf("%d lifetimes: private memory, late to early (%.1f, %.1f MiB)", batches*batch, late, early), "%.2fx", late/early, 1.15)
	b.atMost(fmt.Sprintf("  open files gained (from %.0f)", slices.Min(files[:compared])), "%.0f",
		slices.Min(files[batches-compared:])-slices.Min(files[:compared]), 0)
}

func liveAndDie(home *fixture.Home, d *fixture.Daemon, dir string, count int) {
	sessions := make([]*fixture.Claude, count)
	for i := range sessions {
		sessions[i] = home.StartClaude(dir)
		if i%50 == 0 {
			sessions[i].Event("Stop", nil)
		}
		sessions[i].SetStatus("waiting", "permission prompt")
	}
	for range count {
		d.Await("transition", "to=needs_input")
	}
	for _, session := range sessions {
		session.Kill()
		fixture.Must(home.T, os.Remove(session.File))
	}
	for range count {
		d.Await("transition", "to=gone")
	}
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}

// proc reads what Linux has counted for a process.
type proc struct {
	fixture.T
	pid int
}

// cpu reads the clock of clock_getcpuclockid(3), which counts nanoseconds where /proc has ticks.
func (p proc) cpu() time.Duration {
	var spent unix.Timespec
	fixture.Must(p, unix.ClockGettime(int32(^p.pid<<3|2), &spent))
	return time.Duration(spent.Nano())
}

func (p proc) mib(name string) float64 { return p.number("status", name+":", 0) / 1024 }

// childFaults is cminflt, which every subprocess adds to, however short its life.
func (p proc) childFaults() float64 { return p.number("stat", ")", 8) }

func (p proc) number(file, after string, field int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.pid, file))
	fixture.Must(p, err)
	_, rest, _ := strings.Cut(string(text), after)
	value, err := strconv.ParseFloat(strings.Fields(rest)[field], 64)
	fixture.Must(p, err)
	return value
}

func (p proc) openFiles() float64 {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.pid))
	fixture.Must(p, err)
	return float64(len(open))
}
