package main

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
)

// setupHome has Claude Code's folder, and no service manager.
func setupHome(t *testing.T) *fixture.Home {
	t.Helper()
	if runtime.GOOS == "darwin" {
		t.Skip("the user's own launchd would answer")
	}
	home := fixture.NewConfinedHome(t, "")
	home.Env = append(home.Env, "TMUX_TMPDIR="+t.TempDir())
	home.Write("bin/systemctl", "#!/bin/sh\nexit 1\n")
	home.Write(".claude/settings.json", "{}\n")
	return home
}

// onTerminal runs a command line in a new pane, which shows the exit code and stays open.
func onTerminal(server *fixture.Tmux, line string) fixture.Pane {
	return server.Session(160, 100, "trap : INT; reconciler "+line+"; echo \"exit $?\"; exec cat")
}

func TestSetupAndPurgeOnATerminal(t *testing.T) {
	t.Parallel()
	home := setupHome(t)
	home.Write(".tmux.conf", "set -g mouse on")
	home.StartClaude("app")
	server := home.Tmux(t, "setup")
	before := home.Tree()
	ours := func() string {
		return server.Run("list-keys") + server.Run("show-hooks", "-g") + server.Run("show-hooks", "-gw")
	}

	pane := onTerminal(server, "setup")
	pane.Await("update", "~/.claude/settings.json", "Go on? [Y/n]")
	pane.Press("Enter")
	pane.Await("Turn control on? [y/N]")
	pane.Press("maybe", "Enter")
	pane.Await("maybe", "Turn control on? [y/N]")
	pane.Press("y", "Enter")
	pane.Await("Add run-shell 'reconciler tmux' to ~/.tmux.conf? [y/N]")
	pane.Press("y", "Enter")
	pane.Await("the keys work now", "1 running agent may need a restart", "claude", "acme/app", "exit 0")
	if !home.Config().Control.Enabled {
		t.Error("control is off")
	}
	home.Read(".claude/skills/reconciler/hooks/hooks.json")
	home.OK("once", "--check")
	fixture.WantIn(t, ours(), "tmux jump", "reconciler-seen")

	pane = onTerminal(server, "setup")
	pane.Await("Go on?")
	pane.Press("Enter")
	pane.Await("no file changed", "Control is on", "The tmux line is in ~/.tmux.conf", "exit 0")

	// tmux takes the line, and gives the same keys.
	server.Run("unbind-key", "a")
	server.Run("source-file", home.Path(".tmux.conf"))
	fixture.WantIn(t, ours(), "tmux jump")

	pane = onTerminal(server, "uninstall --purge")
	pane.Await("tmux line", "Remove these?")
	pane.Press("Enter")
	pane.Await("Nothing was removed", "exit 0")
	home.OK("once", "--check")
	pane = onTerminal(server, "uninstall --purge")
	pane.Await("Remove these?")
	pane.Press("y", "Enter")
	pane.Await("Removed.", "exit 0")
	if diff := cmp.Diff(before, home.Tree()); diff != "" {
		t.Errorf("the home before (-) and after (+):\n%s", diff)
	}
	if left := ours(); strings.Contains(left, "reconciler") {
		t.Errorf("tmux still has our keys or hooks:\n%s", left)
	}
}

func TestLeavingSetupAtAQuestionChangesNothingMore(t *testing.T) {
	t.Parallel()
	home := setupHome(t)
	server := home.Tmux(t, "setup")
	leave := func(pane fixture.Pane, question, ending string, keys ...string) {
		t.Helper()
		pane.Await(question)
		before := home.Stamps()
		pane.Press(keys...)
		pane.Await(ending)
		if diff := cmp.Diff(before, home.Stamps()); diff != "" {
			t.Errorf("%q at %q wrote to the home:\n%s", keys, question, diff)
		}
	}
	leave(onTerminal(server, "setup"), "Go on?", "exit 0", "n", "Enter")
	leave(onTerminal(server, "setup"), "Go on?", "exit 130", "C-c")
	leave(onTerminal(server, "setup"), "Go on?", "exit 1", "C-d")
	for key, ending := range map[string]string{"C-c": "exit 130", "C-d": "exit 1"} {
		pane := onTerminal(server, "setup")
		pane.Await("Go on?")
		pane.Press("y", "Enter")
		leave(pane, "Turn control on?", ending, key)
	}
}

func TestPurgeRefusesADaemonRunByHandAndThenRemovesItsFiles(t *testing.T) {
	t.Parallel()
	home := setupHome(t)
	home.StartClaude("app")
	daemon := home.Launch("run")
	fixture.Eventually(t, "the daemon has installed the hooks and written its files", func() bool {
		_, err := os.Stat(home.Path(".local/state/reconciler/daemon.json"))
		return err == nil && home.Run("once", "--check").Code == 0
	})
	wantExit(t, home.Run("uninstall", "--purge", "--yes"), 1, "nothing was removed: a daemon that is not the service is running")
	home.OK("once", "--check")
	fixture.WantIn(t, home.OK("setup", "--yes"), "Skip the service", "A daemon that is not the service is running")

	fixture.Must(t, daemon.Process.Signal(os.Interrupt))
	daemon.Result()
	output := home.OK("uninstall", "--purge", "--yes")
	if _, err := os.Stat(home.Path(".local/state/reconciler")); err == nil {
		t.Errorf("the state folder is still there:\n%s", output)
	}
}

func TestAWrappedAgentThatEndsAfterAPurgeWritesNothing(t *testing.T) {
	t.Parallel()
	home := setupHome(t)
	wrapper := home.Launch("wrap", "--tool", "bot", "--", "sh", "-c", "until [ -e finish ]; do sleep 0.05; done")
	fixture.Eventually(t, "it is listed", func() bool { return strings.Contains(home.OK("who"), " bot ") })
	home.OK("uninstall", "--purge", "--yes")
	home.Write("finish", "")
	wantExit(t, wrapper.Result(), 0)
	if _, err := os.Stat(home.Path(".local/state/reconciler")); err == nil {
		t.Error("the state folder is back")
	}
}
