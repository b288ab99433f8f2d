package fleet

import (
	"debug/buildinfo"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go/jetstream"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// pair is a server, a laptop that only reads, and a dev box with one working agent and no daemon yet.
func pair(t *testing.T, settings ...string) (server *fixture.NATS, laptop, devbox *fixture.Home) {
	t.Parallel()
	server = fixture.StartNATS(t, fixture.OpenNATS)
	laptop, devbox = fixture.NewHost(t, "laptop", server.URL()), fixture.NewHost(t, "devbox", server.URL(), settings...)
	devbox.Declare("job", agent.Working)
	return server, laptop, devbox
}

func TestTheServerIsNotLinkedIn(t *testing.T) {
	info, err := buildinfo.ReadFile(fixture.Binary(t))
	fixture.Must(t, err)
	fixture.WantIn(t, info.String(), "nats-io/nats.go")
	lacks(t, info.String(), "nats-server")
}

func TestRunMakesTheBucketAndPublishesOnlyOnAChange(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	fixture.WantIn(t, check(laptop, "fleet bucket"), "warning: reconciler does not exist")
	daemon := devbox.StartDaemon("--interval=100ms")
	laptop.AwaitFleet("devbox=live[working]")
	bucket := bucketAt(t, server.URL())
	before := stored(t, bucket).Revision()
	daemon.Passes(5)
	fixture.WantIn(t, check(devbox, "fleet publishing"), "ok: ")
	if after := stored(t, bucket).Revision(); after != before {
		t.Errorf("%d writes with nothing new", after-before)
	}
	devbox.Declare("job", agent.NeedsInput)
	laptop.AwaitFleet("devbox=live[needs_input]")
	fixture.WantIn(t, check(laptop, "fleet bucket"), "ok: ", "kept for 1d")
}

func TestAHostIsLiveThenUnreachableThenSignedOff(t *testing.T) {
	server, laptop, devbox := pair(t, quick)
	daemon := devbox.StartDaemon()
	laptop.AwaitFleet("devbox=live[working]")
	bucket := bucketAt(t, server.URL())
	first := stored(t, bucket).Revision()
	fixture.Eventually(t, "heartbeats come", func() bool { return stored(t, bucket).Revision() > first+2 })

	daemon.Signal(syscall.SIGSTOP)
	laptop.AwaitFleet("devbox=unreachable[unknown]")
	if seen, want := laptop.Who("--fleet").Hosts[0].LastSeen, agent.Stamp(stored(t, bucket).Created()); !seen.Equal(want) {
		t.Errorf("last seen %v, and the server stored it at %v", seen, want)
	}
	fixture.WantIn(t, succeed(laptop, "who", "--fleet"), "devbox: unreachable, last seen")
	fixture.WantIn(t, succeed(laptop, "status", "--fleet"), "! 1 host unreachable")

	daemon.Signal(syscall.SIGCONT)
	laptop.AwaitFleet("devbox=live[working]")
	daemon.Stop(syscall.SIGTERM)
	laptop.AwaitFleet("devbox=signed_off[]")
}

func TestOnceLapsesToSignedOffAndThenExpires(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	devbox.OK("once", "--dry-run")
	laptop.AwaitFleet("!fleet")
	succeed(devbox, "once")
	runner := fixture.NewHost(t, "overridden", "nats://overridden.invalid", quick)
	runner.Env = append(runner.Env, "RECONCILER_FLEET_URL="+server.URL(), "RECONCILER_FLEET_HOST=CI.Run 7")
	runner.Declare("job", agent.Working)
	succeed(runner, "once")
	laptop.AwaitFleet("ci.run 7=signed_off[] devbox=live[working]")

	js := client(t, server.URL())
	stream, err := js.Stream(t.Context(), "KV_reconciler")
	fixture.Must(t, err)
	brief := stream.CachedInfo().Config
	brief.MaxAge, brief.Duplicates = time.Second, time.Second
	_, err = js.UpdateStream(t.Context(), brief)
	fixture.Must(t, err)
	laptop.AwaitFleet("")
}

func TestTwoMachinesWithOneNameAreReported(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '1s'")
	twin := fixture.NewHost(t, "devbox", server.URL(), "heartbeat = '1s'")
	daemon, rival := devbox.StartDaemon(), twin.StartDaemon()
	daemon.Await("another machine publishes under this name; set fleet.host on one of them")
	laptop.AwaitFleet("devbox=live[working] !fleet:devbox")
	fixture.WantIn(t, check(twin, "fleet:devbox"), "warning: two machines")
	rival.Stop(syscall.SIGKILL)
	laptop.AwaitFleet("devbox=live[working]")
}

func TestEveryReaderCoversTheFleet(t *testing.T) {
	_, laptop, devbox := pair(t)
	laptop.Declare("job", agent.Idle) // the same id on both
	devbox.StartDaemon()
	laptop.StartDaemon()
	laptop.AwaitFleet("devbox=live[working]")
	fixture.WantIn(t, succeed(laptop, "who", "--fleet"), "HOST", "devbox", "laptop", "2 hosts: 2 live")
	fixture.WantIn(t, succeed(laptop, "status", "--fleet"), "1 working, 1 idle")
	lacks(t, laptop.OK("who", "--json"), "devbox", `"hosts"`)

	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.CommandTransport{Command: laptop.Command(fixture.Binary(t), "mcp", "--fleet")}, nil)
	fixture.Must(t, err)
	defer session.Close()
	listed, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_agents"})
	fixture.Must(t, err)
	fixture.WantIn(t, fixture.JSON(t, listed.StructuredContent), `"host":"devbox"`, `"host":"laptop"`, `"hosts":`)

	events, wait := laptop.Launch("events", "--fleet"), laptop.Launch("wait", "--fleet", "--json", "--for=idle,done")
	// Only an event shows that the stream has begun.
	for i := 0; events.Output() == ""; i++ {
		devbox.Declare("probe"+strconv.Itoa(i), agent.Idle)
		succeed(laptop, "wait", "--fleet", "--count=1", "--native-id=probe"+strconv.Itoa(i))
	}
	devbox.Declare("job", agent.Done)
	if result := wait.Result(); result.Code != 0 || !strings.Contains(result.Stdout, `"host":"devbox","tool":"bot","label":"app-`+agent.NewID("bot", "job").Short()+`","state":"done"`) {
		t.Errorf("wait: %+v", result)
	}
	job := string(agent.NewID("bot", "job"))
	fixture.Eventually(t, "events tells of it", func() bool { return strings.Contains(events.Output(), `"to":"done"`) })
	fixture.WantIn(t, events.Output(), `"host":"devbox","id":"`+job+`","tool":"bot","from":"working","to":"done"`)
	if strings.Count(events.Output(), job) != 1 {
		t.Errorf("one change of one agent gave:\n%s", events.Output())
	}
}

func TestWatchFollowsTheFleetThroughTheLossOfItsData(t *testing.T) {
	server, laptop, devbox := pair(t)
	devbox.StartDaemon()
	pane := laptop.Tmux(t, "fleet").Session(120, 20, "reconciler watch --fleet")
	pane.Await("devbox", "working")
	server.Kill()
	pane.Await("devbox", "unknown")
	server.Wipe()
	devbox.Declare("job", agent.Idle)
	server.Start()
	pane.Await("devbox", "idle")
}

func TestOnlyTheChosenReposLeaveAndDoctorShowsExactlyWhat(t *testing.T) {
	server, _, devbox := pair(t)
	claude := devbox.StartClaude("app")
	claude.Event("Stop", fixture.Fields{"last_assistant_message": "Some prose"})
	devbox.StartClaude(devbox.Repo("secret", "other/secret"))
	devbox.StartClaude(".")
	devbox.StartDaemon().Await("publishing to the fleet")
	bucket := bucketAt(t, server.URL())
	value := string(stored(t, bucket).Value())
	if published, local := fixture.Decode[Entry](t, value).Agents, devbox.Who().Agents; len(published) != 2 || len(local) != 4 {
		t.Errorf("published %+v of %+v", published, local)
	}
	lacks(t, value, "secret", "prose", "job", "pid", devbox.Dir, claude.SessionID)
	fixture.WantIn(t, check(devbox, "fleet entry"), "2 of 4 agents", "\n"+value)

	devbox.Configure(fmt.Sprintf("hooks = false\n[fleet]\nurl = %q\nhost = 'devbox'", server.URL()))
	fixture.Eventually(t, "no repos publishes none", func() bool {
		entry := fixture.Decode[Entry](t, string(stored(t, bucket).Value()))
		return len(entry.Agents) == 0 && !entry.Final
	})
}

func TestABadEntryCostsOnlyItsHost(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	// Somebody else's bucket, with no limit on a value's size.
	bucket, err := client(t, server.URL()).CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "reconciler"})
	fixture.Must(t, err)
	succeed(devbox, "once")
	for key, value := range map[string]string{
		"bad": "{", "huge": strings.Repeat(" ", 900<<10), "newer": `{"version":2,"agents":7}`, "=1B": "{}",
		"control": strings.NewReplacer("devbox", "control", "eng-612", `\u001b]0;x\u0007\u009b\u202e\n`).Replace(sample(t)),
		"sample":  strings.ReplaceAll(sample(t), "devbox", "sample"),
	} {
		_, err := bucket.PutString(t.Context(), key, value)
		fixture.Must(t, err)
	}
	laptop.AwaitFleet("bad=unreachable[] control=live[idle needs_input] devbox=live[working] huge=unreachable[] newer=unreachable[] " +
		"sample=live[idle needs_input] !fleet-bucket !fleet:bad !fleet:control !fleet:huge !fleet:newer !fleet:sample")
	table, output := succeed(laptop, "who", "--fleet"), succeed(laptop, "who", "--fleet", "--json")
	fixture.WantIn(t, table, "not a version 1 entry", "256 KiB", "format version 2")
	lacks(t, table+output, "\x1b", "\a", "\u009b", "\u202e", `\u001b`, `\u202e`)
	fixture.KeepsFields(t, "testdata/compat/who-fleet.json", output)
	fixture.WantIn(t, check(laptop, "fleet bucket"), "warning: ", "roll-ups")
}

func TestAnOutageHoldsUpNothingLocalAndNeverLooksLikeAnEmptyFleet(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	laptop.Declare("here", agent.Idle)
	daemon := devbox.StartDaemon()
	laptop.AwaitFleet("devbox=live[working]")
	before := stored(t, bucketAt(t, server.URL())).Revision()

	server.Signal(syscall.SIGSTOP)
	wait, events := laptop.Launch("wait", "--fleet", "--timeout=4s"), laptop.Launch("events", "--fleet")
	who, whoJSON, once := laptop.Launch("who", "--fleet"), laptop.Launch("who", "--fleet", "--json"), laptop.Launch("once")
	for _, state := range []agent.State{agent.Idle, agent.NeedsInput, agent.Done} {
		devbox.Declare("job", state)
		daemon.Await("transition", "to="+string(state))
	}
	if result := who.Result(); result.Code != 1 {
		t.Errorf("who: %+v", result)
	} else {
		fixture.WantIn(t, result.Stdout, "idle", "out of sight")
		fixture.WantIn(t, result.Stderr, "cannot see the fleet")
	}
	if got := fixture.Decode[reconcile.Snapshot](t, whoJSON.Result().Stdout); whoJSON.Result().Code != 1 || len(got.Agents) != 1 || !got.Failed(agent.Fleet.Name) {
		t.Errorf("who --json: %+v", got)
	}
	if wait.Result().Code != 124 || once.Result().Code != 1 {
		t.Errorf("wait: %+v\nonce: %+v", wait.Result(), once.Result())
	}
	events.Warned("cannot see the fleet")

	server.Kill()
	server.Start()
	laptop.AwaitFleet("devbox=live[done]")
	if after := stored(t, bucketAt(t, server.URL())).Revision(); after != before+1 {
		t.Errorf("%d writes after the outage, want only the latest", after-before)
	}
	for _, line := range daemon.Log() {
		lacks(t, fmt.Sprint(line["error"]), "->") // a port of ours would make each attempt a new line
	}
}
