package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/nats-io/nats.go"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/fleet"
)

const fleetHosts, agentsPerHost = 1000, 20

func benchFleet(b bench) {
	server := fixture.StartNATS(b, fixture.OpenNATS)
	fleetTraffic(b, server)
	simulated := simulate(b, server)
	laptop := fixture.NewHost(b, "laptop", server.URL())
	if listed := len(laptop.Who("--fleet").Agents); listed != fleetHosts*agentsPerHost {
		b.Fatalf("%d agents are listed", listed)
	}
	took := medians(laptop, 15, run{argv: []string{fixture.Binary(b), "who", "--fleet", "--json"}})
	b.atMost("who --fleet --json, 1,000 hosts of 20 agents", "%.0f ms", millis(took[0]), 1000)
	who := laptop.Command(fixture.Binary(b), "who", "--fleet", "--json")
	fixture.Must(b, who.Run())
	b.note("  its processor time", fmt.Sprintf("%.0f ms", millis(who.ProcessState.UserTime()+who.ProcessState.SystemTime())))
	fleetLatency(b, laptop, simulated)

	server.Signal(syscall.SIGSTOP)
	began := time.Now()
	if result := laptop.Run("who", "--fleet"); result.Code != 1 {
		b.Fatalf("with a frozen server: exit %d", result.Code)
	}
	b.atMost("who --fleet gives up on a frozen server", "%.1f s", time.Since(began).Seconds(), 3)
}

// fleetTraffic counts what a real daemon sends and receives for each heartbeat, through a relay.
func fleetTraffic(b bench, server *fixture.NATS) {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Must(b, err)
	defer relay.Close()
	var bytes byteCount
	go func() {
		host, err := relay.Accept()
		if err != nil {
			return
		}
		defer host.Close()
		if far, err := net.Dial("tcp", server.Address); err == nil {
			go func() { _, _ = io.Copy(far, io.TeeReader(host, &bytes)) }()
			_, _ = io.Copy(host, io.TeeReader(far, &bytes))
		}
	}()
	home := fixture.NewHost(b, "devbox", "nats://"+relay.Addr().String(), "heartbeat = '200ms'")
	for i := range agentsPerHost {
		home.Declare(strconv.Itoa(i), agent.Working, "--branch", fmt.Sprint("eng-6", i))
	}
	daemon := home.StartDaemon()
	daemon.Await("publishing to the fleet")
	conn := connect(b, server)
	writes, err := conn.SubscribeSync("$KV.reconciler.devbox")
	fixture.Must(b, err)
	after := func(beats int) int64 {
		for range beats {
			_, err := writes.NextMsg(time.Minute)
			fixture.Must(b, err)
		}
		return bytes.Load()
	}
	const beats = 10
	before := after(1)
	b.note("traffic of a host with 20 agents, per heartbeat or change", fmt.Sprintf("%d bytes", (after(beats)-before)/beats))
	daemon.Stop(syscall.SIGTERM)
}

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

func connect(b bench, server *fixture.NATS) *nats.Conn {
	conn, err := nats.Connect(server.URL())
	fixture.Must(b, err)
	b.Cleanup(conn.Close)
	return conn
}

// simulate has the hosts write their entries, each at the default heartbeat, and returns a function
// that makes an agent of one of them need input, on a branch of that name.
func simulate(b bench, server *fixture.NATS) (change func(host int, branch string)) {
	const heartbeat = 15 * time.Second
	conn, began := connect(b, server), agent.Stamp(time.Now())
	values := make([]atomic.Pointer[string], fleetHosts)
	name := func(host int) string { return fmt.Sprint("host-", host) }
	send := func(host int) error { return conn.Publish("$KV.reconciler."+name(host), []byte(*values[host].Load())) }
	write := func(host int, branch string) {
		entry := fleet.Entry{Version: 1, Host: name(host), Machine: fmt.Sprintf("%016x", host), LeaseMillis: 3 * heartbeat.Milliseconds()}
		for i := range agentsPerHost {
			entry.Agents = append(entry.Agents, fleet.Row{
				ID: agent.NewID("claude", fmt.Sprint(host, i)), Tool: "claude", State: agent.Working, Repo: fmt.Sprint("acme/app", host%50),
				Branch: fmt.Sprint("eng-6", i), Since: began.Add(-time.Duration(host*i) * time.Second), StartedAt: began.Add(-9 * time.Hour),
			})
		}
		if branch != "" {
			entry.Agents[0].State, entry.Agents[0].Branch = agent.NeedsInput, branch
		}
		values[host].Store(new(fixture.JSON(b, entry)))
		fixture.Must(b, send(host))
	}
	for host := range fleetHosts {
		write(host, "")
	}
	// The answer comes once the bucket has stored all that went before.
	_, err := conn.Request("$KV.reconciler."+name(0), []byte(*values[0].Load()), time.Minute)
	fixture.Must(b, err)
	go func() {
		beats := time.Tick(heartbeat / fleetHosts)
		for host := 0; send(host) == nil; host = (host + 1) % fleetHosts {
			<-beats
		}
	}()
	return write
}

// fleetLatency times a change from its write to the terminal of a running `watch --fleet`.
func fleetLatency(b bench, laptop *fixture.Home, change func(host int, branch string)) {
	watch := laptop.Command(fixture.Binary(b), "watch", "--fleet")
	watch.Env = append(watch.Environ(), "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(watch, &pty.Winsize{Rows: 50, Cols: 160})
	fixture.Must(b, err)
	b.Cleanup(func() {
		_ = watch.Process.Kill()
		_ = watch.Wait()
	})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = watch.Process.Kill() })
	screen := bufio.NewReader(terminal)
	// A terminal is sent only the cells that change, so each change is marked by a letter of its own.
	await := func(mark rune) {
		for shown := rune(0); shown != mark; {
			shown, _, err = screen.ReadRune()
			fixture.Must(b, err)
		}
	}
	var samples []time.Duration
	for i := range 101 {
		mark, began := '一'+rune(i), time.Now()
		change(0, string(mark))
		await(mark)
		samples = append(samples, time.Since(began))
		time.Sleep(rand.N(100 * time.Millisecond)) // so as not to fall in step with the frames
	}
	b.atMost("a change on one of them reaches watch --fleet, p95", "%.0f ms", millis(percentile(samples[1:], 0.95)), 250)
	b.note("  the watcher's processor time for each", fmt.Sprintf("%.0f ms", millis(proc{b, watch.Process.Pid}.cpu())/float64(len(samples))))
	b.note("  the watcher's memory", fmt.Sprintf("%.0f MiB", proc{b, watch.Process.Pid}.mib("VmRSS")))
}
