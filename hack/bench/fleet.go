package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/nats-io/nats.go"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/fleet"
)

const fleetHosts, largeFleetHosts, agentsPerHost = 1000, 10_000, 20

func benchFleet(b bench) {
	server := fixture.StartNATS(b, fixture.OpenNATS)
	fleetTraffic(b, server)
	simulated := simulate(b, server, fleetHosts, 15*time.Second)
	laptop := fixture.NewHost(b, "laptop", server.URL())
	b.atMost("who --fleet --json, 1,000 hosts of 20 agents", "%.0f ms", millis(fleetList(b, laptop, fleetHosts, 9)), 1000)
	fleetWatch(b, laptop, simulated)

	server.Signal(syscall.SIGSTOP)
	began := time.Now()
	if result := laptop.Run("who", "--fleet"); result.Code != 1 {
		b.Fatalf("with a frozen server: exit %d", result.Code)
	}
	b.atMost("who --fleet gives up on a frozen server", "%.1f s", time.Since(began).Seconds(), 3)
	server.Kill()

	server = fixture.StartNATS(b, fixture.OpenNATS)
	fixture.NewHost(b, "host-0", server.URL()).OK("once") // it makes the bucket
	simulate(b, server, largeFleetHosts, time.Minute)
	took := fleetList(b, fixture.NewHost(b, "laptop", server.URL()), largeFleetHosts, 1)
	b.note("who --fleet --json, 10,000 hosts", fmt.Sprintf("%.0f ms", millis(took)))
}

// fleetList checks that `who --fleet --json` lists every agent, and returns its median time.
func fleetList(b bench, laptop *fixture.Home, hosts, runs int) time.Duration {
	var samples []time.Duration
	for range runs {
		who := laptop.Command(fixture.Binary(b), "who", "--fleet", "--json")
		output, err := os.Create(laptop.Path("list.json"))
		fixture.Must(b, err)
		who.Stdout, who.Stderr = output, os.Stderr
		began := time.Now()
		fixture.Must(b, errors.Join(who.Run(), output.Close()))
		samples = append(samples, time.Since(began))
		if listed := strings.Count(laptop.Read("list.json"), `"state":"working"`); listed != hosts*agentsPerHost {
			b.Fatalf("%d agents of %d hosts are listed", listed, hosts)
		}
	}
	return percentile(samples, 0.5)
}

// fleetTraffic counts what a real daemon sends and receives for each heartbeat, through a relay.
func fleetTraffic(b bench, server *fixture.NATS) {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Must(b, err)
	defer relay.Close()
	var traffic byteCount
	go func() {
		host, err := relay.Accept()
		if err != nil {
			return
		}
		defer host.Close()
		if far, err := net.Dial("tcp", server.Address); err == nil {
			go func() { _, _ = io.Copy(far, io.TeeReader(host, &traffic)) }()
			_, _ = io.Copy(host, io.TeeReader(far, &traffic))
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
		return traffic.Load()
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

// simulate has the hosts write their entries, each once in a heartbeat, and returns a function
// that makes an agent of one of them need input, on a branch of that name.
func simulate(b bench, server *fixture.NATS, hosts int, heartbeat time.Duration) (change func(host int, branch string)) {
	conn, began := connect(b, server), agent.Stamp(time.Now())
	values := make([]atomic.Pointer[string], hosts)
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
			// The first host's stays first and selected, and the latest of the others is next, so it is on the screen.
			entry.Agents[0].Since = began.Add(-time.Duration(cmp.Or(host, hosts)) * time.Second)
		}
		values[host].Store(new(fixture.JSON(b, entry)))
		fixture.Must(b, send(host))
	}
	for host := range hosts {
		write(host, "")
	}
	// The answer comes once the bucket has stored all that went before.
	_, err := conn.Request("$KV.reconciler."+name(0), []byte(*values[0].Load()), time.Minute)
	fixture.Must(b, err)
	go func() {
		beats := time.Tick(heartbeat / time.Duration(hosts))
		for host := 0; send(host) == nil; host = (host + 1) % hosts {
			<-beats
		}
	}()
	return write
}

// fleetWatch times a change from its write to the terminal of a running `watch --fleet`. Each is a change
// of state on another host. Its cost includes settling it, and the heartbeats that arrive meanwhile.
func fleetWatch(b bench, laptop *fixture.Home, change func(host int, branch string)) {
	const firstMark = '一'
	change(0, string(firstMark))
	watch := laptop.Command(fixture.Binary(b), "watch", "--fleet")
	watch.Env = append(watch.Environ(), "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(watch, &pty.Winsize{Rows: 50, Cols: 160})
	fixture.Must(b, err)
	defer func() {
		_ = watch.Process.Kill()
		_ = watch.Wait()
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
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
	const changes = 100
	var samples []time.Duration
	await(firstMark)
	time.Sleep(2 * reconcile.Settle)
	watcher := proc{b, watch.Process.Pid}
	before := watcher.cpu()
	for host := 1; host <= changes; host++ {
		mark, began := firstMark+rune(host), time.Now()
		change(host, string(mark))
		await(mark)
		samples = append(samples, time.Since(began))
		time.Sleep(rand.N(100 * time.Millisecond)) // so as not to fall in step with the frames
	}
	time.Sleep(reconcile.Settle)
	b.atMost("a change on one of them reaches watch --fleet, p95", "%.0f ms", millis(percentile(samples, 0.95)), 250)
	b.note("  the watcher's processor time for each", fmt.Sprintf("%.1f ms", millis(watcher.cpu()-before)/changes))
	b.note("  its private memory", fmt.Sprintf("%.0f MiB", watcher.mib("RssAnon")))
}
