package fleet

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func sample(t fixture.T) string {
	data, err := os.ReadFile("testdata/compat/entry.json")
	fixture.Must(t, err)
	return strings.TrimSpace(string(data))
}

func settings() *config.Config {
	cfg := config.Default(config.Env{"HOME=/home/user"})
	cfg.Fleet.Host, cfg.Fleet.Repos = "laptop", []string{"acme/*"}
	return cfg
}

func TestTheSampleIsReadWhole(t *testing.T) {
	entry, err := decode("devbox", []byte(sample(t)))
	if got := fixture.JSON(t, entry); err != nil || got != sample(t) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAPullRequestStaysOnItsMachine(t *testing.T) {
	var update reconcile.Update
	update.Agents = []agent.Agent{{ID: agent.NewID("pi", "1"), Tool: "pi", Worktree: agent.Worktree{Repo: "acme/app", Branch: "fix"}}}
	want := fixture.JSON(t, NewEntry(settings(), update))
	update.Agents[0].PullStatus = agent.PullStatus{PullRequest: &agent.PullRequest{Number: 7, Checks: agent.ChecksFailed}, PullRequestError: "offline"}
	if got := fixture.JSON(t, NewEntry(settings(), update)); got != want || !strings.Contains(got, "fix") {
		t.Errorf("got %s, want %s with its one agent", got, want)
	}
}

func TestEachBadFieldIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"devbox", "laptop", "another host"}, {"5f9b", "", "machine"}, {"1800000", "1800001", "lease_ms"},
		{"35cf2f147d09d832", "949c7c62d1e0aa41", "agents[1].id"}, {"claude", "Claude!", "tool"}, {"idle", "gone", "state"},
		{"permission", "lunch", "waiting_for"}, {"completed", "fine", "last_turn"}, {"2026", "0002", "since"},
		{"eng-612", strings.Repeat("x", maxText+1), "branch"}, {"637", "-1", "pr"}, {"637", `"637"`, "not a version 1"},
	} {
		if _, err := decode("devbox", []byte(strings.Replace(sample(t), c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s for %s: %v", c[1], c[0], err)
		}
	}
}

func TestAPublisherKeepsWithinWhatReadersTake(t *testing.T) {
	for _, branch := range []string{"main", strings.Repeat("<é", 300)} {
		var update reconcile.Update
		for i := range 2 * maxAgents {
			update.Agents = append(update.Agents, agent.Agent{
				ID: agent.NewID("pi", fmt.Sprint(i)), Tool: "pi", Status: agent.Status{State: agent.Idle}, Since: time.Unix(-1e9, 0),
				Worktree: agent.Worktree{Repo: "acme/app", Branch: branch},
			})
		}
		entry, err := decode("laptop", []byte(fixture.JSON(t, NewEntry(settings(), update))))
		if err != nil || len(entry.Agents) == 0 || len(entry.Agents)+entry.Omitted != 2*maxAgents {
			t.Errorf("%d rows and %d left out: %v", len(entry.Agents), entry.Omitted, err)
		}
	}
}

// put is a value as the server delivers it.
type put struct {
	jetstream.KeyValueEntry
	key, value string
	at         time.Time
}

func (p put) Key() string                   { return p.key }
func (p put) Value() []byte                 { return []byte(p.value) }
func (p put) Created() time.Time            { return p.at }
func (put) Operation() jetstream.KeyValueOp { return jetstream.KeyValuePut }

func TestOnlyTheServersClockJudgesAHost(t *testing.T) {
	for _, skew := range []time.Duration{-1000 * time.Hour, 1000 * time.Hour} {
		all, at := newCache(settings()), time.Now().Add(skew)
		all.take(put{key: "devbox", value: strings.Replace(sample(t), `"final":true,`, "", 1), at: at})
		var got []reconcile.HostState
		for _, age := range []time.Duration{29 * time.Minute, 31 * time.Minute, 25 * time.Hour} {
			all.advance(at.Add(age), retention)
			if first := all.delta().hosts[0]; !first.Local {
				got = append(got, first.State)
			}
		}
		if fmt.Sprint(got) != "[live unreachable]" {
			t.Errorf("with a skew of %v: %v", skew, got)
		}
	}
}

func TestAReaderKeepsWithinItsLimitAsEntriesGrow(t *testing.T) {
	fixture.Slow(t)
	all, small := newCache(settings()), sample(t)
	for _, padding := range []int{0, maxEntry - 1<<10} {
		for i := range 10 + maxBytes/maxEntry {
			name := fmt.Sprint("host", i)
			all.take(put{key: name, value: strings.Replace(small, "devbox", name, 1) + strings.Repeat(" ", padding)})
		}
	}
	if n := all.delta(); all.bytes > maxBytes || !strings.Contains(n.errors[0].Error, "64 MiB") {
		t.Errorf("%d bytes, %v", all.bytes, n.errors[0])
	}
}

func FuzzEntry(f *testing.F) {
	f.Add("devbox", sample(f))
	f.Add("ci.run=207", `{"version":2}`)
	f.Add("devbox", strings.Replace(sample(f), "eng-612", `\u001b[2J`, 1))
	f.Fuzz(func(t *testing.T, key, value string) {
		all, now := newCache(settings()), time.Now()
		all.take(put{key: key, value: value, at: now})
		all.advance(now, retention)
		n := all.delta()
		shown := fmt.Sprint(n.hosts, n.errors)
		for name, l := range n.listings {
			rows := l.agents()
			fixture.JSON(t, rows)
			for _, a := range rows {
				if shown += fmt.Sprint(a.ID, a.Host, a.Tool, a.Status, a.Worktree, a.Parent); a.Host != name || Key(name) != key {
					t.Errorf("the key %q gave a row of %q", key, a.Host)
				}
			}
		}
		if agent.Printable(shown) != shown {
			t.Errorf("not printable: %q", shown)
		}
	})
}
