package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// hang covers a folder with a FUSE mount whose server never answers, like a dead network mount.
func hang(t *testing.T, dir string) (mend func()) {
	t.Helper()
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("a hung filesystem needs FUSE: %v", err)
	}
	mend = func() {
		_ = unix.Unmount(dir, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		_ = device.Close()
	}
	t.Cleanup(mend)
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=%d,group_id=%d", device.Fd(), os.Getuid(), os.Getgid())
	if err := unix.Mount("hung", dir, "fuse", 0, options); err != nil {
		t.Skipf("a hung filesystem needs the right to mount: %v", err)
	}
	return mend
}

func TestAHungFilesystemCostsOnlyWhatIsOnIt(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure("claude.extra_roots = ['~/nfs/claude']\n" + strings.Replace(runsProvider, "~/runs", "~/nfs/runs", 1))
	home.Env = append(home.Env, "CODEX_HOME="+home.Path("nfs/codex"), "PI_CODING_AGENT_DIR="+home.Path("nfs/pi"))
	for _, root := range []string{"claude", "codex", "pi"} {
		home.Write("nfs/"+root+"/notes", "")
	}
	near, far := home.StartClaude(home.Repo("app", "acme/app")), home.StartClaude("app")
	// Only its file names the mount. If its process stood there, other tests' scans would hang on it.
	far.Set(fixture.Fields{"cwd": home.Repo("nfs/site", "acme/site")})
	home.OK("install", "claude", "codex", "pi")

	mend := hang(t, home.Path("nfs"))

	snapshot := fixture.Decode[reconcile.Snapshot](t, home.Launch("who", "--json").Result().Stdout)
	repos := map[int]string{}
	for _, a := range snapshot.Agents {
		if a.State == agent.Idle {
			repos[a.PID] = a.Worktree.Repo
		}
	}
	switch repo, listed := repos[far.PID]; {
	case repos[near.PID] != "acme/app":
		t.Errorf("want the session on the good disk in acme/app, got %s", fixture.JSON(t, snapshot))
	case !listed:
		t.Errorf("want the session on the hung disk to be listed, got %s", fixture.JSON(t, snapshot))
	case repo != "":
		t.Errorf("want no repository for the session on the hung disk, got %s", fixture.JSON(t, snapshot))
	}
	for _, source := range []string{"claude-session", "codex", "provider:acme"} {
		if !snapshot.Failed(source) {
			t.Errorf("%s is not among the errors: %v", source, snapshot.Errors)
		}
	}

	home.Write(".claude/settings.json", "{}\n")
	for _, command := range []string{"once", "doctor"} {
		switch result := home.Launch(command).Result(); {
		case result.Code != 1:
			t.Errorf("%s: got %+v, want exit 1", command, result)
		case !strings.Contains(result.Stdout+result.Stderr, "nfs/pi"):
			t.Errorf("%s: got %+v, want the hung folder nfs/pi to be named", command, result)
		}
	}
	if got := home.Read(".claude/settings.json"); !strings.Contains(got, "reconciler/hook") {
		t.Errorf("the root that answers was not converged: %s", got)
	}
	daemon := home.StartDaemon("--interval=100ms")
	home.Write(".claude/settings.json", "{}\n")
	daemon.Passes(2)
	fixture.Eventually(t, "the daemon repairs the root that answers", func() bool { return home.Read(".claude/settings.json") != "{}\n" })

	mend()
	home.OK("uninstall")
	if _, err := os.Stat(home.Path("nfs/pi/extensions")); err == nil {
		t.Errorf("what was installed on the mount was forgotten while it hung")
	}
}

func TestAHungCheckoutDoesNotStopWorktreesOrPrune(t *testing.T) {
	fixture.Slow(t)
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	spare := home.Worktree("app", "spare", "spare")
	for _, name := range []string{"one", "two"} {
		home.Declare(name, "working", "--worktree", home.Repo("nfs/"+name, "acme/"+name))
	}
	hang(t, home.Path("nfs/one"))
	hang(t, home.Path("nfs/two"))

	fixture.WantIn(t, home.OK("who"), "1 source failed (worktree)")
	fixture.WantIn(t, home.Run("worktrees", home.Path("nfs/one")).Stderr, "no answer")
	fixture.WantIn(t, home.OK("worktrees", "prune", "--older-than", "0s", "--yes", spare), "Removed ~/spare")
}
