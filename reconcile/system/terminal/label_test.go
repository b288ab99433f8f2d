package terminal

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// countTmux makes the home's tmux note each call, and returns a function that counts them.
func countTmux(t *testing.T, home *fixture.Home) func() int {
	home.Write("counting/tmux", "#!/bin/sh\necho >>~/calls; exec "+fixture.Quote(fixture.Installed(t, "tmux"))+` "$@"`)
	home.Write("calls", "")
	home.Env = append(home.Env, "PATH="+home.Path("counting")+":"+home.Env.Get("PATH"))
	return func() int { return len(home.Read("calls")) }
}

func TestLabelsCostOneCallForEachServerWithAnAgent(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	server := home.Tmux(t, "used")
	home.Tmux(t, "unused").Session(80, 24, "cat")
	first := server.Session(80, 24, "cat")
	server.Run("rename-session", "-t", first.ID, "wörk")
	calls := countTmux(t, home)
	home.Declare("outside", agent.Idle)
	if home.OK("who"); calls() != 0 {
		t.Errorf("%d calls with no agent in tmux", calls())
	}
	seat(home, "a", agent.Working, first)
	seat(home, "b", agent.NeedsInput, server.Open("cat", "new-window", "-t", ":2", "-n", "window-name"))
	if home.OK("status"); calls() != 0 {
		t.Errorf("status made %d calls", calls())
	}
	listed := home.OK("who", "--json")
	if calls() != 1 {
		t.Errorf("who made %d calls", calls())
	}
	if !strings.Contains(strings.ReplaceAll(listed, " ", ""), `"kind":"tmux"`) {
		t.Errorf("no kind in:\n%s", listed)
	}
	if strings.Contains(listed, "window-name") {
		t.Errorf("the window's name is in:\n%s", listed)
	}
	if table := home.OK("who"); !strings.Contains(table, "wörk:2") {
		t.Errorf("no label in:\n%s", table)
	}
}

func TestALoopAsksAgainForANewAgentAndGetsOnlyNamesThatTheUserSet(t *testing.T) {
	home := fixture.NewHome(t)
	server := home.Tmux(t, "s")
	agents := []agent.Agent{inPane(server.Session(80, 24, "cat"))}
	calls := countTmux(t, home)
	t.Setenv("PATH", home.Env.Get("PATH"))
	labeller := &Labeller{Env: home.Env}
	labeller.Label(t.Context(), agents)
	asked := labeller.servers[labeller.found[labelKey{agents[0].PID, agents[0].Terminal.TTY}].server.pid]
	if asked.serves(label{}, asked.at.Add(labelRefresh)) {
		t.Error("an old listing is still used")
	}
	asked.at = asked.at.Add(labelRefresh / 2)
	if labeller.Label(t.Context(), agents); calls() != 1 {
		t.Errorf("%d calls for two passes", calls())
	}
	asked.at = asked.at.Add(-labelRefresh / 2)
	agents = append(agents, inPane(server.Open("cat", "new-window", "-n", "login bug")))
	labeller.Label(t.Context(), agents)
	if name := agents[0].Terminal.WindowName; name != "" {
		t.Errorf("an automatic name: %q", name)
	}
	if name := agents[1].Terminal.WindowName; name != "login bug" {
		t.Errorf("the user's name: %q", name)
	}
}

func inPane(pane fixture.Pane) agent.Agent {
	return agent.Agent{PID: pane.PID, Terminal: agent.Terminal{TTY: ttyName(pane.Format("#{pane_tty}"))}}
}

func TestAHungTmuxCostsOnlyTheLabel(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	pane := home.Tmux(t, "s").Session(80, 24, "cat")
	seat(home, "a", agent.NeedsInput, pane)
	want := agent.Terminal{TTY: inPane(pane).Terminal.TTY, Kind: "tmux"}
	server, _ := strconv.Atoi(pane.Format("#{pid}"))
	fixture.Must(t, syscall.Kill(server, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(server, syscall.SIGCONT) }()
	if got := home.Only().Terminal; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
