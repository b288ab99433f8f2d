package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// conflictingHome has the worktrees ~/left and ~/right, which have both made the file "both".
func conflictingHome(t *testing.T, settings string) *fixture.Home {
	home := fixture.NewConfinedHome(t, settings)
	for _, name := range []string{"left", "right"} {
		home.Write(home.Worktree("app", name, name)+"/both", name+"\n")
	}
	return home
}

func wantTexts(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
}

func wantFolder(t *testing.T, home *fixture.Home, name string, want bool) {
	t.Helper()
	if _, err := os.Stat(home.Path(name)); (err == nil) != want {
		t.Fatalf("%s should exist: %v; stat gives %v", name, want, err)
	}
}

func TestWhoLongShowsChangesAndCollisions(t *testing.T) {
	home := conflictingHome(t, "")
	home.Git("left", "add", "both")
	home.Git("left", "commit", "-qm", "Work")
	left := home.Declare("l", agent.Working, "--worktree", "left")
	home.Declare("r", agent.Idle, "--worktree", "right")
	// The filter leaves out the other agent, but not the collision with it.
	wantTexts(t, home.OK("who", "--long", left.Short()), "1 commit +1 -0", "  both +1 -0\n", "conflict: ~/left and ~/right, in both")
	long := fixture.Decode[app.LongSnapshot](t, home.OK("who", "--long", "--json", left.Short()))
	if len(long.Worktrees) != 1 || len(long.Collisions) != 1 {
		t.Fatalf("want one worktree and one collision, got %s", fixture.JSON(t, long))
	}
	if diff := cmp.Diff([]checkouts.File{{Path: "both", Added: 1}}, long.Worktrees[0].Files); diff != "" {
		t.Error(diff)
	}
}

func TestWorktreesFindsRepositories(t *testing.T) {
	home := conflictingHome(t, "")
	home.Repo("named", "acme/named")
	home.Repo("current", "acme/current")
	home.Repo("unrelated", "acme/unrelated")
	home.Declare("l", agent.Working, "--worktree", "left")
	cmd := home.Command(fixture.Binary(t), "worktrees", "--json", "../named")
	cmd.Dir = home.Path("current")
	got := map[string]checkouts.Verdict{}
	for _, w := range fixture.Decode[checkouts.Report](t, fixture.Finish(t, cmd).Stdout).Worktrees {
		got[strings.TrimPrefix(w.Path, home.Dir+"/")] = w.Verdict
	}
	want := map[string]checkouts.Verdict{"app": "main", "left": "in_use", "right": "unsaved", "named": "main", "current": "main"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWorktreesRemembersWhereAgentsWere(t *testing.T) {
	home := conflictingHome(t, "hooks = false\ninterval = '50ms'\nnotify.desktop = false\n")
	session := home.StartClaude("left")
	d := home.StartDaemon()
	d.Await("transition", "to=idle")
	session.Kill()
	d.Await("transition", "to=gone")
	fixture.Eventually(t, "the repository is listed", func() bool { return strings.Contains(home.OK("worktrees"), "~/right") })
}

func TestPruneKeepsTheWorktreesOfAgentsThatItCannotList(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	home.Worktree("app", "hidden", "hidden")
	home.Worktree("app", "free", "free")
	home.Declare("h", agent.Working, "--worktree", "hidden")
	home.Configure("allow.paths = ['~/elsewhere']\n" + fixture.FragileSource)
	prune := []string{"worktrees", "prune", "--yes", "--older-than", "0s", "app"}

	home.BreakSource()
	wantTexts(t, home.OK(prune...), "provider:fragile failed", "Nothing to remove.")
	wantFolder(t, home, "free", true)

	home.Write("runs/all.json", "[]")
	wantTexts(t, home.OK(prune...), "[allow] hides", "Removed ~/free")
	wantFolder(t, home, "hidden", true)
}

func TestPruneAsksOnATerminal(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	home.Worktree("app", "done", "done")
	home.Worktree("app", "late", "late")
	tmux := home.Tmux(t, "main")
	line := fixture.Quote(fixture.Binary(t)) + " worktrees prune --older-than 0s ~/app; exec cat"

	pane := tmux.Session(120, 30, line)
	pane.Await("Removing 2 worktrees would free", "Remove? [y/N]")
	pane.Press("Enter")
	pane.Await("Nothing was removed.")
	wantFolder(t, home, "done", true)

	pane = tmux.Session(120, 30, line)
	pane.Await("Remove? [y/N]")
	home.Declare("l", agent.Working, "--worktree", "late")
	pane.Press("y", "Enter")
	pane.Await("Removed ~/done", "Kept ~/late: bot", "Removed 1 worktree")
	wantFolder(t, home, "done", false)
	wantFolder(t, home, "late", true)
}

func TestWorktreesShowsProgressOnATerminal(t *testing.T) {
	home := conflictingHome(t, "")
	home.Write("bin/git", `#!/bin/sh
case "$*" in *left*status*) until [ -e "$HOME/go" ]; do sleep 0.05; done;; esac
exec `+fixture.Quote(fixture.Installed(t, "git"))+` "$@"`)
	pane := home.Tmux(t, "main").Session(120, 30, fixture.Quote(fixture.Binary(t))+" worktrees ~/app; exec cat")
	pane.Await("Reading worktrees: 2 of 3")
	home.Write("go", "")
	if screen := pane.Await("VERDICT"); strings.Contains(screen, "Reading") {
		t.Errorf("the progress line stayed:\n%s", screen)
	}
}

func TestAConflictAlertsOnce(t *testing.T) {
	settings := func(on string) string {
		return "hooks = false\ninterval = '50ms'\n[notify]\ndesktop = false\ncommand = ['sh', '-c', 'cat >>~/alerts']\non = [" + on + "]\n"
	}
	home := conflictingHome(t, settings("'failed'"))
	home.Write("bin/git", "#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\nexec "+fixture.Quote(fixture.Installed(t, "git"))+` "$@"`)
	home.Write("calls", "")
	home.Write("alerts", "")
	home.Declare("l", agent.Idle, "--worktree", "left")
	home.Declare("r", agent.Idle, "--worktree", "right")
	d := home.StartDaemon()
	become := func(state agent.State) {
		before := d.Count("transition", "to="+string(state))
		home.Declare("r", state, "--worktree", "right")
		fixture.Eventually(t, "the daemon has seen it", func() bool { return d.Count("transition", "to="+string(state)) > before })
	}
	fixture.Eventually(t, "both are seen", func() bool { return d.Count("transition", "to=idle") == 2 })
	become(agent.Working)
	become(agent.Idle)
	home.Configure("allow.paths = ['~']\n" + settings("'conflict'"))
	d.Await("config reloaded")
	become(agent.Working)
	home.OK("who")
	home.OK("status")
	if calls := home.Read("calls"); calls != "" {
		t.Fatalf("git ran with the alert off, or before a turn ended:\n%s", calls)
	}

	checks := 0
	endTurn := func() {
		become(agent.Idle)
		checks++
		fixture.Eventually(t, "the daemon has looked", func() bool { return d.Count("conflicts checked") == checks })
		become(agent.Working)
	}
	endTurn()
	endTurn()
	home.Write("right/both", "left\n")
	endTurn()
	home.Write("left/again", "left\n")
	home.Write("right/again", "right\n")
	endTurn()
	fixture.Eventually(t, "the second conflict is alerted", func() bool { return strings.Contains(home.Read("alerts"), "again") })
	var got []string
	for line := range strings.Lines(home.Read("alerts")) {
		got = append(got, fixture.Decode[struct{ Conflict checkouts.Collision }](t, line).Conflict.Files...)
	}
	if diff := cmp.Diff([]string{"both", "again"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAConflictWithTheBaseAlertsAndIsListed(t *testing.T) {
	home := conflictingHome(t, "hooks = false\ninterval = '50ms'\n[notify]\ndesktop = false\non = ['conflict']\ncommand = ['sh', '-c', 'cat >>~/alerts']\n")
	home.Write("alerts", "")
	home.Git("left", "add", "both")
	home.Git("left", "commit", "-qm", "Work")
	home.Git("app", "merge", "-q", "left")
	home.Declare("r", agent.Working, "--worktree", "right")
	d := home.StartDaemon()
	d.Await("transition", "to=working")
	home.Declare("r", agent.Idle, "--worktree", "right")
	fixture.Eventually(t, "the conflict is alerted", func() bool { return strings.HasSuffix(home.Read("alerts"), "\n") })
	got := fixture.Decode[struct{ Conflict checkouts.Collision }](t, home.Read("alerts")).Conflict
	want := checkouts.Collision{Kind: checkouts.Conflict, Worktrees: []string{home.Path("right")}, Base: "main", Files: []string{"both"}, Agents: got.Agents}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, output := range []string{home.OK("worktrees"), home.OK("who", "--long")} {
		wantTexts(t, output, "conflict: ~/right and its base main, in both")
	}
	pane := home.Tmux(t, "main").Session(160, 40, fixture.Quote(fixture.Binary(t))+" watch")
	pane.Await("with its base main in both")
}

func TestARepositoryWithALocalOriginIsSelectedByItsFolder(t *testing.T) {
	home := conflictingHome(t, "")
	home.Git("app", "remote", "set-url", "origin", home.Path("remote/acme/app.git"))
	id := home.Declare("l", agent.Working, "--worktree", "left")
	wantTexts(t, home.OK("who", "--repo", "app"), id.Short())
	wantTexts(t, home.OK("worktrees", "--repo", "app"), "~/right")
	for command, row := range map[string]string{"who": " ~/app left ", "worktrees": "~/right ~/app right "} {
		wantTexts(t, strings.Join(strings.Fields(home.OK(command)), " "), row)
	}
}
