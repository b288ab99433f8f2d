package main

import (
	"bufio"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
)

// launched is a command that has printed a first line, and waits for one.
type launched struct {
	*exec.Cmd
	input io.WriteCloser
	said  string
}

func launchWrapped(home *fixture.Home, dir, program string, args ...string) *launched {
	l := &launched{Cmd: home.Command(program, args...)}
	l.Dir = home.Path(dir)
	var err error
	l.input, err = l.StdinPipe()
	fixture.Must(home.T, err)
	output, err := l.StdoutPipe()
	fixture.Must(home.T, err)
	fixture.Must(home.T, l.Start())
	home.T.Cleanup(func() { l.finish() })
	l.said, err = bufio.NewReader(output).ReadString('\n')
	fixture.Must(home.T, err)
	l.said = strings.TrimSpace(l.said)
	return l
}

func (l *launched) finish() int {
	_, _ = l.input.Close(), l.Wait()
	return l.ProcessState.ExitCode()
}

// whenWrapped waits for the record, which is written once the command has started.
func whenWrapped(home *fixture.Home) agent.Agent {
	fixture.Eventually(home.T, "the wrapper has recorded", func() bool {
		entries, _ := records.Open(home.Env.StateDir(), agent.Wrapper).List()
		return len(entries) > 0
	})
	return home.Only()
}

func TestTheLastTransitionOfAWrappedCommandCarriesItsExitCode(t *testing.T) {
	for ending, want := range map[string]int{"exit 0": 0, "exit 3": 3, "kill -KILL $$": 137} {
		home := fixture.NewHome(t)
		app := home.Repo("app", "acme/app")
		run := launchWrapped(home, ".", fixture.Binary(t), "wrap", "--tool", "my-tool", "sh", "-c", `cd app; echo $$ $RECONCILER_MY_TOOL_PID; read -r _; `+ending)
		got := whenWrapped(home)
		switch {
		case got.State != agent.Working:
			t.Errorf("the command said %q, and is listed as %+v; want the state working", run.said, got)
		case got.Source != "wrapper":
			t.Errorf("the command said %q, and is listed as %+v; want the source wrapper", run.said, got)
		case got.Worktree.Path != app:
			t.Errorf("the command said %q, and is listed as %+v; want the worktree %s", run.said, got, app)
		case run.said != strconv.Itoa(got.PID)+" "+strconv.Itoa(run.Process.Pid):
			t.Errorf("the command said %q, and is listed as %+v; want it to say its listed pid and then its parent's, %d", run.said, got, run.Process.Pid)
		}

		var tracker reconcile.Tracker
		pass, now := newPass(home.Config()), time.Now()
		pass.Deadline = time.Minute
		settle := func() []agent.Transition {
			snapshot := home.Own(pass.Run(t.Context(), time.Now()))
			tracker.Update(snapshot, now)
			now = now.Add(time.Second)
			return tracker.Update(snapshot, now).Transitions
		}
		settle()
		run.finish()
		switch after := home.Who(); {
		case len(after.Agents) != 0:
			t.Errorf("after %s: got %+v, want no agent", ending, after)
		case after.Dropped != 0:
			t.Errorf("after %s: got %+v, want none dropped", ending, after)
		}
		switch last := settle(); {
		case len(last) != 1:
			t.Errorf("after %s: got %s, want one transition", ending, fixture.JSON(t, last))
		case last[0].ID != got.ID:
			t.Errorf("after %s: got %s, want a transition of %s", ending, fixture.JSON(t, last), got.ID)
		case last[0].To != agent.Gone:
			t.Errorf("after %s: got %s, want a transition to gone", ending, fixture.JSON(t, last))
		case last[0].ExitCode == nil:
			t.Errorf("after %s: got %s, want an exit code", ending, fixture.JSON(t, last))
		case *last[0].ExitCode != want:
			t.Errorf("after %s: got %s, want the exit code %d", ending, fixture.JSON(t, last), want)
		}
	}
}

func TestAWrappedCatalogueToolIsUnknownAndGoesWithAKilledWrapper(t *testing.T) {
	home := fixture.NewHome(t)
	run := launchWrapped(home, ".", fixture.Binary(t), "wrap", "--tool", "aider", "--", "sh", "-c", "echo; read -r _")
	switch got := whenWrapped(home); {
	case got.State != agent.Unknown:
		t.Errorf("got %+v, want the state unknown", got)
	case got.Tool != "aider":
		t.Errorf("got %+v, want the tool aider", got)
	}
	fixture.Must(t, run.Process.Signal(syscall.SIGKILL))
	run.finish()
	fixture.Eventually(t, "the row is gone", func() bool { return len(home.Who().Agents) == 0 })
}

func TestWrapRunsTheCommandWhateverElseIsBroken(t *testing.T) {
	for name, damage := range map[string]func(*fixture.Home){
		"state folder": func(h *fixture.Home) { h.Write(".local/state", "a file") },
		"config":       func(h *fixture.Home) { h.Configure("= =") },
		"home":         func(h *fixture.Home) { h.Env = append(h.Env, "HOME=") },
	} {
		home := fixture.NewHome(t)
		damage(home)
		got := home.Run("wrap", "--tool", "x", "--", "sh", "-c", `printf '[%s]' "$@"; exit 7`, "sh", "--help", "", "--", "a b")
		if want := (fixture.Result{Stdout: "[--help][][--][a b]", Code: 7}); got != want {
			t.Errorf("with a broken %s: %+v", name, got)
		}
	}
}

func TestWrapRefusals(t *testing.T) {
	home := fixture.NewHome(t)
	for args, want := range map[string]int{"-- true": 2, "--tool x": 2, "--tool X -- true": 2, "--tool x -- no-such-command": 127} {
		switch got := home.Run(append([]string{"wrap"}, strings.Fields(args)...)...); {
		case got.Code != want:
			t.Errorf("%s: got %+v, want exit %d", args, got, want)
		case got.Stderr == "":
			t.Errorf("%s: got %+v, want a message on standard error", args, got)
		}
	}
}

func TestVersion1OfAWrapperRecordIsRead(t *testing.T) {
	home := fixture.NewHome(t)
	placeSample(home, "wrapper")
	snapshot := app.New(home.Config(), version).Snapshot(t.Context(), app.Query{})
	if !slices.ContainsFunc(snapshot.Verdicts, func(v reconcile.Verdict) bool {
		return v.Tool == "nightly" && v.Process.PID == 4242 && v.Process.Start == 180344 && v.Terminal.Tmux == "%3" && v.ExitCode != nil && *v.ExitCode == 139
	}) {
		t.Errorf("%s", fixture.JSON(t, snapshot.Verdicts))
	}
}
