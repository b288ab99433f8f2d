package jump

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestTheQueueVisitsEachAgentInTurn(t *testing.T) {
	at := func(id agent.ID, minute int64, status agent.Status, unseen bool) agent.Agent {
		return agent.Agent{ID: id, Status: status, Since: time.Unix(60*minute, 0), Unseen: unseen}
	}
	waiting := agent.Status{State: agent.NeedsInput}
	agents := []agent.Agent{
		at("later", 6, waiting, false),
		at("longest", 5, waiting, false),
		at("finished", 1, agent.Status{State: agent.Idle, LastTurn: agent.Completed}, true),
		at("failed", 8, agent.Status{State: agent.Idle, LastTurn: agent.Failed}, true),
		at("dialog", 1, agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}, false),
		at("busy", 1, agent.Status{State: agent.Working}, false),
	}
	var s state
	expect := func(want ...agent.ID) {
		t.Helper()
		var got []agent.ID
		for range want {
			a := s.next(Pending(agents))
			s.visit(a, agents)
			agents[slices.IndexFunc(agents, func(b agent.Agent) bool { return b.ID == a.ID })].Unseen = false
			got = append(got, a.ID)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("went to %q, want %q", got, want)
		}
	}
	expect("longest", "later", "failed")
	agents[1].Since = time.Unix(600, 0) // it was answered, and asks again
	expect("longest", "finished", "later", "longest", "later")
	agents = agents[:1]
	expect("later", "later")
}

func TestASeriesOfJumpsKeepsItsOrigin(t *testing.T) {
	on := func(tty string) terminal.Origin { return terminal.Origin{PID: 1, TTY: tty} }
	var s state
	now := time.Now()
	for _, step := range []struct {
		after          time.Duration
		from, to, want string
	}{
		{0, "editor", "a", "editor"},
		{time.Minute, "a", "b", "editor"},
		{time.Hour, "b", "b", "editor"},
		{stay, "b", "c", "b"},
		{time.Second, "shell", "a", "shell"},
	} {
		now = now.Add(step.after + time.Millisecond)
		if s.moved(on(step.from), step.to, now); s.Origin.TTY != step.want {
			t.Errorf("after %+v, the origin is %s", step, s.Origin.TTY)
		}
	}
}

func TestVersion1Opens(t *testing.T) {
	home := fixture.NewHome(t)
	const sample = `{"version":1,"visited":[{"id":"949c7c62aa00bb11","since":"2026-01-02T03:04:05Z"}],` +
		`"origin":{"pid":7,"start":99,"tty":"pts/1","variables":["WINDOW=2"],"window":"41"},"arrived_on":"pts/4","arrived_at":"2026-01-02T03:05:00Z"}`
	home.Write("jump.json", sample)
	if got := fixture.JSON(t, load(home.Dir)); got != sample {
		t.Errorf("got %s", got)
	}
}

// recording returns a home whose [jump] command keeps its input, and a function that jumps and returns the agent.
func recording(t *testing.T) (*fixture.Home, func(args ...string) agent.ID) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, `jump.command = ["sh", "-c", "cat >~/given"]`)
	return home, func(args ...string) agent.ID {
		home.OK(append([]string{"jump"}, args...)...)
		var given agent.Agent
		fixture.Must(t, json.Unmarshal([]byte(home.Read("given")), &given))
		return given.ID
	}
}

func TestAJumpMarksTheResultAsSeenAndStillGoesToSeenOnes(t *testing.T) {
	home, jump := recording(t)
	first, second := home.Declare("first", agent.Done), home.Declare("second", agent.Done)
	if listed := home.OK("who", "--json"); strings.Count(listed, `"unseen"`) != 2 {
		t.Fatalf("before:\n%s", listed)
	}
	if got := []agent.ID{jump(), jump(), jump(), jump()}; !slices.Equal(got, []agent.ID{first, second, first, second}) {
		t.Errorf("went to %q", got)
	}
	if listed := home.OK("who", "--json"); strings.Contains(listed, `"unseen"`) {
		t.Errorf("after:\n%s", listed)
	}
}

func TestABrokenStateFileDoesNotStopAJump(t *testing.T) {
	home, jump := recording(t)
	want := home.Declare("a", agent.NeedsInput)
	path := home.Write(".local/state/reconciler/jump.json", `{"version":1,"visi`)
	if got := jump(); got != want {
		t.Errorf("with a torn file: %q", got)
	}
	fixture.Must(t, os.Remove(path))
	home.Write(path+"/in the way", "")
	if result := home.Run("jump"); result.Code != 0 {
		t.Errorf("with a file that cannot be written: %+v", result)
	}
}

func TestAnAgentThatCannotBeReachedDoesNotBlockTheQueue(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	for _, id := range []agent.ID{home.Declare("a", agent.NeedsInput), home.Declare("b", agent.NeedsInput)} {
		if result := home.Run("jump"); !strings.Contains(result.Stderr, "cannot jump to bot "+id.Short()) {
			t.Errorf("%+v", result)
		}
	}
	for args, want := range map[string]int{"--back": 1, "--back --tool bot": 2, "--back ab": 2} {
		if result := home.Run(strings.Fields("jump " + args)...); result.Code != want {
			t.Errorf("jump %s: %+v", args, result)
		}
	}
}

func TestBackInTmux(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	server := home.Tmux(t, "desk")
	server.Session(80, 24, "PS1='ready> ' exec sh")
	glass := home.Tmux(t, "glass").Session(80, 24, "unset TMUX; tmux -S "+server.Socket+" attach")
	glass.Await("ready>")
	pane := server.Session(80, 24, "PS1='agent> ' exec sh")
	home.Declare("a", agent.NeedsInput, "--pid", strconv.Itoa(pane.PID))
	glass.Press("reconciler jump", "Enter")
	glass.Await("agent>")
	fixture.Eventually(t, "the jump is recorded", func() bool { return !load(home.Env.StateDir()).Origin.IsZero() })
	glass.Press("reconciler jump --back", "Enter")
	glass.Await("ready> reconciler jump")
}

func TestAnEndedAgentWithNoTerminalStaysListed(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	process := home.Start("bot", "app")
	home.Declare("a", agent.Working, "--pid", strconv.Itoa(process.PID))
	process.Kill()
	fixture.WantIn(t, home.Run("jump").Stderr, "stays listed until `reconciler seen ")
	if ended := home.Who().Ended; len(ended) != 1 || !ended[0].Unseen {
		t.Errorf("got %+v as ended, want one unseen row", ended)
	}
}
