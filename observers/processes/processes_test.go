package processes_test

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers/processes"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

func newHome(t *testing.T) *fixture.Home {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux names a script's process after the script")
	}
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	return home
}

func discover(home *fixture.Home) []agent.Agent {
	pass := reconcile.Pass{Observers: []reconcile.Observer{processes.Observer{}}, Worktrees: worktree.NewResolver(home.Env), Deadline: time.Minute}
	return home.Own(pass.Run(context.Background(), time.Now())).Agents
}

func TestEveryCatalogueToolIsFoundWithItsWorktree(t *testing.T) {
	home := newHome(t)
	started := map[int]string{}
	for _, tool := range catalogue.All() {
		started[home.Start(tool.Command, "app").PID] = tool.Name
	}
	agents := discover(home)
	for _, a := range agents {
		if a.Tool != started[a.PID] || a.State != agent.Unknown || a.Worktree.Repo != "acme/app" {
			t.Errorf("started %s, and found %+v", started[a.PID], a)
		}
	}
	if len(agents) != len(started) {
		t.Errorf("found %d of %d", len(agents), len(started))
	}
}

func TestWhatIsNoSessionIsNotListed(t *testing.T) {
	home := newHome(t)
	for _, line := range []string{
		"claude daemon run", "claude attach 1a2b", "claude mcp serve", "codex app-server", "codex login",
		"opencode attach http://127.0.0.1:1", "kilo serve", "vim claude", "less codex",
	} {
		words := strings.Fields(line)
		home.Start(words[0], "app", words[1:]...)
	}
	if agents := discover(home); len(agents) > 0 {
		t.Errorf("found %+v", agents)
	}
}

func TestLaunchersAndNestedAgents(t *testing.T) {
	for launch, want := range map[string]int{
		`~/real/codex`:                 1,
		`env ~/real/codex`:             1,
		`timeout 600 ~/real/codex`:     1,
		`sh -c '~/real/codex; exit 0'`: 2, // as an agent's shell tool starts another
	} {
		t.Run(launch, func(t *testing.T) {
			home := newHome(t)
			home.Write("real/codex", "#!/bin/sh\n: >~/ready\nread -r _\n")
			launcher := home.Command(home.Write("bin/codex", "#!/bin/sh\n"+launch+"\nexit 0\n"))
			launcher.Dir = home.Path("app")
			input, err := launcher.StdinPipe()
			fixture.Must(t, err)
			fixture.Must(t, launcher.Start())
			defer func() { _, _ = input.Close(), launcher.Wait() }()
			fixture.Eventually(t, "the agent runs", func() bool { _, err := os.Stat(home.Path("ready")); return err == nil })

			agents := discover(home)
			if nested := slices.ContainsFunc(agents, func(a agent.Agent) bool { return a.Parent != "" }); len(agents) != want || nested != (want > 1) {
				t.Errorf("want %d, found %+v", want, agents)
			}
		})
	}
}

func TestAnotherUsersAgentIsNotListed(t *testing.T) {
	home := newHome(t)
	// Its script is its input, since another user may not look into the home.
	other := home.Command("/bin/sh")
	other.Args, other.Dir = []string{"claude"}, "/"
	other.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	input, err := other.StdinPipe()
	fixture.Must(t, err)
	if err := other.Start(); err != nil {
		t.Skipf("only root can start a process as another user: %v", err)
	}
	defer func() { _, _ = input.Close(), other.Wait() }()
	_, err = input.Write([]byte("printf claude >/proc/$$/comm\n"))
	fixture.Must(t, err)
	fixture.Eventually(t, "it looks like Claude", func() bool {
		return scan.Runs(process.NewTable(), other.Process.Pid, catalogue.Lookup("claude"))
	})

	observations, err := processes.Observer{}.Observe(t.Context(), &reconcile.View{Processes: process.NewTable()})
	fixture.Must(t, err)
	if slices.ContainsFunc(observations, func(o agent.Observation) bool { return o.Process.PID == other.Process.Pid }) {
		t.Error("it was reported")
	}
}
