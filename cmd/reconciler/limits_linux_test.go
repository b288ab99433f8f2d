package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestAnAgentOnAHungCheckoutKeepsItsRowUnderEveryFilter(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure("[allow]\nrepos = ['acme/*']\npaths = ['~/site']")
	site := home.Repo("site", "acme/site")
	home.OK("declare", "--id", "job", "--worktree", site)
	hang(t, site)

	snapshot := home.Who("--repo", "acme/site", "--worktree", site)
	if len(snapshot.Agents) != 1 {
		t.Errorf("got %s", fixture.JSON(t, snapshot))
	}
	if !snapshot.Failed("worktree") {
		t.Errorf("the errors are %v", snapshot.Errors)
	}
	home.OK("declare", "--id", "job", "--state", "idle")
}

func TestAHookIsRecordedOnAFullDisk(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	state := home.Path(".local/state")
	fixture.Must(t, os.MkdirAll(state, 0o700))
	if err := unix.Mount("tmpfs", state, "tmpfs", 0, "size=64k"); err != nil {
		t.Skipf("a small disk needs the right to mount: %v", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(state, unix.MNT_DETACH) })
	tool := home.Start("script", home.Repo("app", "acme/app"))
	tool.Hook("mytool", "prompt-submit", "{}")
	if os.WriteFile(state+"/filler", make([]byte, 1<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}

	tool.Hook("mytool", "stop", "{}")
	snapshot := home.Who()
	if got := snapshot.Agents[0].State; got != agent.Idle {
		t.Errorf("the state is %s", got)
	}
	fixture.WantIn(t, fixture.JSON(t, snapshot.Errors), "no space left")
}

func TestRunningOutOfFileDescriptorsEndsNoAgent(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure(`interval = "200ms"`)
	session := home.StartClaude(home.Repo("app", "acme/app"))
	session.SetStatus("busy", "")
	id := string(home.Only().ID)
	wait := home.Launch("wait", id, "--for", "gone,needs_input", "--json")
	fixture.Eventually(t, "wait watches the process", func() bool { return holds(wait.Process.Pid, "pidfd") })

	var limit unix.Rlimit
	fixture.Must(t, unix.Prlimit(wait.Process.Pid, unix.RLIMIT_NOFILE, nil, &limit))
	fixture.Must(t, unix.Prlimit(wait.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: limit.Max}, nil))
	wait.Warned("too many open files")
	fixture.Must(t, unix.Prlimit(wait.Process.Pid, unix.RLIMIT_NOFILE, &limit, nil))

	session.SetStatus("waiting", "permission prompt")
	fixture.WantIn(t, wait.Result().Stdout, `"state":"needs_input"`)
}

// holds reports whether a process has a descriptor of that kind.
func holds(pid int, kind string) bool {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		target, _ := os.Readlink(dir + entry.Name())
		return strings.Contains(target, kind)
	})
}

func TestTheCallsOfAnMCPServerShareOnePassUntilTheConfigChanges(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure(runsProvider)
	first := app.New(home.Config(), version)
	if first.Reconfigured(home.Config()) != first {
		t.Error("a second call has its own pass, which would start a hung source again")
	}
	home.Configure("")
	if first.Reconfigured(home.Config()) == first {
		t.Error("a change of config is ignored")
	}
}
