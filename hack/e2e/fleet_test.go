//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"reconciler/hack/fixture"
	vocabulary "reconciler/reconcile/agent"
)

// A cluster is three servers, by name. The network is the test's own, so their ports are free.
type cluster struct {
	servers map[string]*fixture.NATS
	url     string
}

func (m *machine) cluster() cluster {
	c := cluster{servers: map[string]*fixture.NATS{}}
	var urls []string
	for i := range 3 {
		name := fmt.Sprint("node", i)
		c.servers[name] = fixture.StartNATS(m, fixture.OpenNATS+fmt.Sprintf(`server_name: %s
cluster { name: fleet, listen: "127.0.0.1:622%d", routes: ["nats://127.0.0.1:6220", "nats://127.0.0.1:6221", "nats://127.0.0.1:6222"] }`, name, i))
		urls = append(urls, c.servers[name].URL())
	}
	c.url = strings.Join(urls, ",")
	return c
}

// leader waits until the bucket is current on all three servers, and returns the one that leads it.
func (m *machine) leader(c cluster) (leader *fixture.NATS) {
	m.until(func() error {
		conn, err := nats.Connect(c.url)
		if err != nil {
			return err
		}
		defer conn.Close()
		js, _ := jetstream.New(conn) // only an option can fail
		stream, err := js.Stream(m.Context(), "KV_reconciler")
		if err != nil {
			return err
		}
		info := stream.CachedInfo().Cluster
		if leader = c.servers[info.Leader]; leader == nil || len(info.Replicas) != 2 || !info.Replicas[0].Current || !info.Replicas[1].Current {
			return errors.New("the bucket is not on three servers: " + fixture.JSON(m, info))
		}
		return nil
	})
	return leader
}

func TestFleet(t *testing.T) {
	isolated(t, func(m *machine) {
		binary, err := exec.LookPath("reconciler")
		fixture.Must(m, err)
		m.Setenv(fixture.BinaryVariable, binary)
		c := m.cluster()
		laptop, hosts, daemons := fixture.NewHost(m, "laptop", c.url), map[string]*fixture.Home{}, map[string]*fixture.Daemon{}
		for _, name := range []string{"a", "b", "c"} {
			hosts[name] = fixture.NewHost(m, name, c.url, "heartbeat = '1s'")
			hosts[name].Declare("job", vocabulary.Working)
			daemons[name] = hosts[name].StartDaemon()
		}
		laptop.AwaitFleet("a=live[working] b=live[working] c=live[working]")
		events := laptop.Launch("events", "--fleet")
		// A state from before the watcher's first read is no transition, so only an event shows that it has begun.
		m.until(func() error {
			for _, state := range []vocabulary.State{vocabulary.Idle, vocabulary.Working} {
				hosts["a"].Declare("job", state)
				time.Sleep(2 * time.Second)
			}
			if events.Output() == "" {
				return errors.New("the watcher has printed nothing")
			}
			return nil
		})
		allBecome := func(state vocabulary.State) {
			for _, host := range hosts {
				host.Declare("job", state)
			}
			laptop.AwaitFleet(fmt.Sprintf("a=live[%s] b=live[%[1]s] c=live[%[1]s]", state))
			m.until(func() error {
				last := map[string]vocabulary.State{}
				for line := range strings.Lines(events.Output()) {
					t := fixture.Decode[vocabulary.Transition](m, line)
					if last[t.Host] = t.To; t.To == vocabulary.Gone {
						m.Fatalf("a host was lost:\n%s", events.Output())
					}
				}
				if last["a"] != state || last["b"] != state || last["c"] != state {
					return fmt.Errorf("the watcher has %v, want %s", last, state)
				}
				return nil
			})
		}

		m.step("the leader is killed")
		leader := m.leader(c)
		leader.Kill()
		allBecome(vocabulary.NeedsInput)

		m.step("it comes back, and the new leader freezes")
		leader.Start()
		leader = m.leader(c)
		leader.Signal(syscall.SIGSTOP)
		allBecome(vocabulary.Working)

		m.step("every server restarts")
		for _, server := range c.servers {
			server.Kill()
		}
		laptop.AwaitFleet("!fleet")
		for _, server := range c.servers {
			server.Start()
		}
		allBecome(vocabulary.Idle)

		m.step("a publisher freezes, and thaws")
		daemons["b"].Signal(syscall.SIGSTOP)
		laptop.AwaitFleet("a=live[idle] b=unreachable[unknown] c=live[idle]")
		daemons["b"].Signal(syscall.SIGCONT)
		allBecome(vocabulary.Done)
		m.step("done")
	})
}
