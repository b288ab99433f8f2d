package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestRecentSessionsAreListedUnasked(t *testing.T) {
	home := newHome(t, "")
	home.Chat("old", home.Path("billing")).Prompt("Hash the password").Reply("It is hashed.")
	home.StartClaude("app")
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("1 idle")
	pane.Press("Tab")
	pane.Await("[Sessions]", "STATE", "idle")
	pane.Press("/", "ended", "Enter")
	pane.Await("billing", "Hash the password", "It is hashed.", "O resume")
	pane.Press("X")
	pane.Await("It has ended.")
}

func TestPruningRemovesOnlyWhatThePlanShows(t *testing.T) {
	home := newHome(t, "")
	for _, name := range []string{"spare", "hidden", "dirty"} {
		home.Worktree("app", name, name)
	}
	home.Write("dirty/notes", "mine\n")
	old := time.Now().Add(-72 * time.Hour)
	fixture.Must(t, filepath.WalkDir(home.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		return os.Chtimes(path, old, old)
	}))
	pane := open(t, home, 100, 30, "cd ~/app && reconciler watch")
	pane.Await("No agents")
	pane.Press("Tab", "Tab")
	pane.Await("[Worktrees]", "~/dirty", "unsaved", "prunable", "p prune 2")
	pane.Press("/", "spare", "Enter", "p")
	pane.Await("REMOVE", "~/spare", "y remove")
	pane.Press("y")
	pane.Await("Nothing matches", "Removed 1 worktree")
	for name, want := range map[string]bool{"spare": false, "hidden": true, "dirty": true} {
		_, err := os.Stat(home.Path(name))
		if (err == nil) != want {
			t.Errorf("%s: got %v, want it to exist: %v", name, err, want)
		}
	}
}

func TestTheUsageTabHasTheCommandsFigures(t *testing.T) {
	home := newHome(t, "hooks = false\nnotify.desktop = false")
	home.StartClaude("app").WriteTranscript("Count me", "Done.", 50_000)
	daemon := home.StartDaemon()
	home.Declare("a", agent.NeedsInput, "--name", "waiter")
	daemon.Await("transition", "to=needs_input")
	daemon.Stop(syscall.SIGTERM)
	pane := open(t, home, 160, 45, "reconciler watch")
	pane.Await("waiter")
	pane.Press("BTab", "Right", "b", "b")
	want, _, _ := strings.Cut(home.OK("usage", "--since", "week", "--by", "model"), "\n\n")
	pane.Await("[This week]", "[Model]")
	pane.Await(strings.Fields(want)...)
	pane.Press("t")
	pane.Await("─ History", "waiter", "WAITING FOR YOU", "─ Cost")
}

func TestHooksThatWereNeverInstalledHaveNotDrifted(t *testing.T) {
	home := newHome(t, "")
	home.Write(".claude/settings.json", "{}\n")
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("No agents")
	pane.Press("I")
	pane.Await("[x] claude", "not installed", "not installed yet", "m install")
}
