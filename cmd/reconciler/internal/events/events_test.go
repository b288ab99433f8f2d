package events

import (
	"bufio"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// stream is a running `events`.
type stream struct {
	*fixture.Job
	home *fixture.Home
}

// start returns once the stream is live. What it finds at its start is no news, so probes are
// declared until it tells of one.
func start(home *fixture.Home) stream {
	s := stream{home.Launch("events"), home}
	probes := 0
	fixture.Eventually(home.T, "a probe is told", func() bool {
		probes++
		name := "probe " + strconv.Itoa(s.Process.Pid) + " " + strconv.Itoa(probes)
		home.Declare(name, agent.NeedsInput, "--tool", "probe")
		home.OK("wait", "--native-id", name)
		return strings.Contains(s.Output(), `"probe"`)
	})
	return s
}

func (s stream) lines() []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(s.Output())), func(line string) bool {
		return strings.Contains(line, `"probe"`) || !strings.HasSuffix(line, "\n")
	})
}

// await waits for as many transitions as are wanted, each written FROM>TO, and requires just those.
func (s stream) await(want string) {
	s.home.T.Helper()
	fixture.Eventually(s.home.T, "the stream has "+want, func() bool { return len(s.lines()) >= len(strings.Fields(want)) })
	var got []string
	for _, line := range s.lines() {
		t := fixture.Decode[agent.Transition](s.home.T, line)
		got = append(got, string(t.From+">"+t.To))
	}
	if strings.Join(got, " ") != want {
		s.home.T.Fatalf("want %s, got:\n%s", want, strings.Join(s.lines(), ""))
	}
}

const quietDaemon = "hooks = false\nnotify.desktop = false\n"

func TestWithoutADaemon(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude("app")
	s := start(home)
	claude.SetStatus("busy", "")
	s.await("idle>working")
	claude.SetStatus("waiting", "permission prompt")
	s.await("idle>working working>needs_input")
	claude.Event("Stop", nil)
	claude.SetStatus("idle", "")
	turn := "idle>working working>needs_input needs_input>idle"
	s.await(turn)
	claude.Do(fixture.Quote(fixture.Binary(t)) + " wrap --tool job -- sh -c 'until [ -e ~/go ] || [ ! -e ~/app ]; do sleep 0.1; done; exit 7' &")
	s.await(turn + " >working")
	home.Write("go", "")
	s.await(turn + " >working working>gone")
	fixture.KeepsFields(t, "testdata/compat/events.json", "["+strings.Join(s.lines(), ",")+"]")

	fixture.Must(t, s.Process.Signal(syscall.SIGTERM))
	result := s.Result()
	if result.Code != 0 {
		t.Errorf("exit %d", result.Code)
	}
	if result.Stderr != "" {
		t.Errorf("it warned: %s", result.Stderr)
	}
	if strings.Contains(result.Stdout, claude.SessionID) {
		t.Errorf("it printed the session id: %s", result.Stdout)
	}
}

func TestSinceJoinsTheJournalToWhatFollowsAcrossDaemons(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, quietDaemon)
	first := home.StartDaemon()
	live := start(home)
	home.Declare("a", agent.Working)
	live.await(">working")
	home.Declare("a", agent.Idle)
	live.await(">working working>idle")

	replay, story := stream{home.Launch("events", "--since", "1h"), home}, ">working working>idle"
	replay.await(story)
	step := func(from, to agent.State) {
		t.Helper()
		home.Declare("a", to)
		story += " " + string(from+">"+to)
		live.await(story)
		replay.await(story)
	}
	step(agent.Idle, agent.NeedsInput)
	if live.lines()[2] != replay.lines()[2] {
		t.Errorf("both follow the journal, but print\n%s%s", live.lines()[2], replay.lines()[2])
	}
	first.Stop(syscall.SIGKILL)
	step(agent.NeedsInput, agent.Working)
	home.StartDaemon()
	for range 3 { // long enough for the handover to fall among them
		step(agent.Working, agent.Idle)
		step(agent.Idle, agent.Working)
	}
	step(agent.Working, agent.Done)
}

func TestSinceWithoutADaemonWarnsAndCatchesUp(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, quietDaemon)
	run := home.StartDaemon()
	home.Declare("a", agent.Working)
	stream{home.Launch("events", "--since", "1h"), home}.await(">working")
	run.Stop(syscall.SIGTERM)
	home.Declare("a", agent.Done)

	s := stream{home.Launch("events", "--since", "7d"), home}
	s.Warned("gap")
	s.await(">working working>done")
	result := home.Launch("events", "--since", "lately").Result()
	if result.Code != 2 {
		t.Errorf("a bad time gave exit %d", result.Code)
	}
	fixture.WantIn(t, result.Stderr, "90m")
}

func TestFiltersFollowAnAgentToItsEnd(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, quietDaemon)
	home.StartDaemon()
	claude := home.StartClaude(home.Worktree("app", "topic", "topic"))
	follow := func(args ...string) stream {
		s := stream{home.Launch(append([]string{"events", "--since", "1h"}, args...)...), home}
		s.await(">idle")
		return s
	}
	selecting := []stream{
		follow("--pid", strconv.Itoa(claude.PID)), follow("--native-id", claude.SessionID), follow("--worktree", "topic"),
		follow("--tool", "claude"), follow(home.Only().ID.Short()),
	}
	byState := follow("--state", "idle,done")
	home.Declare("other", agent.Done)
	byState.await(">idle >done")
	claude.Kill()
	for _, s := range selecting {
		s.await(">idle idle>gone")
	}
	byState.await(">idle >done")
}

func TestAFailingSourceIsNamedAndItsAgentsDoNotEnd(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	s := start(home)
	write := func(status string) {
		home.Write("runs/all.json", fixture.JSON(t, []fixture.Fields{{"id": "a", "dir": home.Path("app"), "status": status, "started": time.Now()}}))
	}
	write("running")
	s.await(">working")
	home.BreakSource()
	s.Warned("provider:fragile is failing")
	home.Declare("b", agent.Idle)
	s.await(">working >idle")
	write("over")
	s.await(">working >idle working>done")
}

func TestAClosedPipeEndsItQuietly(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Working)
	reader, writer, err := os.Pipe()
	fixture.Must(t, err)
	var stderr strings.Builder
	cmd := home.Command(fixture.Binary(t), "events", "--since", "1m")
	cmd.Stdout, cmd.Stderr = writer, &stderr
	fixture.Must(t, cmd.Start())
	writer.Close()
	_, err = bufio.NewReader(reader).ReadString('\n')
	fixture.Must(t, err)
	reader.Close()
	if runtime.GOOS != "linux" { // where poll may not tell, the next write does
		home.Declare("a", agent.Done)
	}
	if err := cmd.Wait(); err != nil || strings.Count(stderr.String(), "\n") != 1 {
		t.Errorf("%v, and more than the warning of a gap: %s", err, &stderr)
	}
}

func TestItWarnsAndGoesOnWhenTheDaemonStopsRecording(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		cause      string
		inDoctor   bool
		breakThing func(*fixture.Home, *fixture.Daemon)
	}{
		"journal": {"not a directory", true, func(home *fixture.Home, _ *fixture.Daemon) {
			dir := home.Env.StateDir() + "/history"
			// In one step, since a write that found neither would fail with another cause.
			fixture.Must(home.T, os.MkdirAll(dir, 0o700))
			fixture.Must(home.T, fileio.Exchange(dir, home.Write("not-a-folder", "")))
		}},
		"full disk": {"no space left on device", true, func(home *fixture.Home, d *fixture.Daemon) {
			fixture.Eventually(home.T, "the heartbeat goes to a full device", func() bool {
				return os.Symlink("/dev/full", home.Env.StateDir()+"/daemon.json.tmp") == nil
			})
			d.Signal(syscall.SIGHUP) // which makes a heartbeat due
		}},
		"suspended": {"suspended", false, func(_ *fixture.Home, d *fixture.Daemon) { d.Signal(syscall.SIGSTOP) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "full disk" && runtime.GOOS != "linux" {
				t.Skip("no /dev/full")
			}
			home := fixture.NewConfinedHome(t, quietDaemon)
			d := home.StartDaemon()
			s := start(home)
			test.breakThing(home, d)
			s.Warned(test.cause)
			home.Declare("a", agent.Working)
			s.await(">working")
			if !test.inDoctor {
				return
			}
			for _, command := range [][]string{{"doctor"}, {"service", "status"}} {
				fixture.Eventually(t, command[0]+" names the cause", func() bool { return strings.Contains(home.Run(command...).Stdout, test.cause) })
				if code := home.Run(command...).Code; code != 1 {
					t.Errorf("%s: exit %d", command, code)
				}
			}
		})
	}
}

func TestSinceWarnsOfAGapAndADamagedLine(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	mark := func(kind string, ago time.Duration) string {
		return fixture.JSON(t, fixture.Fields{"mark": kind, "version": 1, "time": time.Now().Add(-ago)}) + "\n"
	}
	home.Write(home.Env.StateDir()+"/history/20200101T000000.000Z.jsonl", mark("start", 3*time.Hour)+mark("stop", 2*time.Hour)+"{damaged\n"+mark("start", time.Hour))
	events := home.Launch("events", "--since", "1d")
	events.Warned("the journal has 1 gap")
	events.Warned("1 line of the journal could not be read")
}
