package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"

	"reconciler/hack/fixture"
)

// benchWatch measures the view while ages are in seconds, when it redraws most often, and after. Then it
// selects an agent in tmux, whose screen the view has to keep reading.
func benchWatch(b bench) {
	const warmUp, window = 2 * time.Second, 15 * time.Second
	c := newCrowd(b, 0)
	c.grow(crowdSize)
	for _, session := range c.sessions {
		session.WriteTranscript("A title", "A reply.", 50_000)
		session.SetStatus("idle", "")
	}
	changed := time.Now()
	c.OK("seen", "--all")
	c.Env = append(c.Env, "TERM=xterm-256color")
	cmd := c.Command(fixture.Binary(b), "watch")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	fixture.Must(b, err)
	drawn, err := os.Create(c.Path("drawn"))
	fixture.Must(b, err)
	go func() { _, _ = io.Copy(drawn, terminal) }()
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		terminal.Close()
		drawn.Close()
	})
	fixture.Eventually(b, "watch shows every session", func() bool { return strings.Contains(c.Read("drawn"), fmt.Sprintf("%d idle", crowdSize)) })

	p := proc{b, cmd.Process.Pid}
	share := func() float64 {
		time.Sleep(warmUp)
		began, spent := time.Now(), p.cpu()+p.childCPU()
		time.Sleep(window)
		return 100 * ratio(p.cpu()+p.childCPU()-spent, time.Since(began))
	}
	b.atMost(fmt.Sprintf("watch, %d sessions just turned idle: share of a core", crowdSize), "%.2f%%", share(), 1)
	time.Sleep(time.Until(changed.Add(time.Minute)))
	faults := p.childFaults()
	b.atMost("  after their first minute", "%.2f%%", share(), 1)
	b.atMost("  page faults of subprocesses", "%.0f", p.childFaults()-faults, 0)

	pane := c.Tmux(b, "desk").Session(80, 24, "echo 画面; exec cat")
	c.OK("declare", "--id", "in-tmux", "--tool", "bot", "--worktree", "src/app0", "--state", "needs_input", "--pid", strconv.Itoa(pane.PID))
	fixture.Eventually(b, "watch lists the agent in tmux", func() bool { return strings.Contains(c.Read("drawn"), "▲") })
	_, err = terminal.WriteString("g")
	fixture.Must(b, err)
	fixture.Eventually(b, "watch shows its screen", func() bool { return strings.Contains(c.Read("drawn"), "画面") })
	b.atMost("  showing a waiting agent's screen, with subprocesses", "%.2f%%", share(), 1)
}

// Skipf fails the benchmark: without tmux a figure would be missing.
func (b bench) Skipf(format string, args ...any) { b.Fatalf(format, args...) }

// childCPU is the processor time of the subprocesses that have ended: cutime and cstime, in hundredths of a second.
func (p proc) childCPU() time.Duration {
	return time.Duration(p.number("stat", ")", 13)+p.number("stat", ")", 14)) * 10 * time.Millisecond
}
