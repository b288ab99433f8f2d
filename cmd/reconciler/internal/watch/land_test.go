package watch

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestLandAndRemoveInWatch(t *testing.T) {
	home := newHome(t, fixture.ControlOn+"[[repo]]\npath = '~/app'\ncheck = ['~/check']")
	home.Write("check", "#!/bin/sh\necho printed; until [ -e ~/go ] || [ ! -e ~/check ]; do sleep 0.05; done; test -e fixed")
	home.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
	commit := func(file string) {
		home.Write("login/"+file, "text\n")
		home.Git("login", "add", file)
		home.Git("login", "commit", "-qm", "Write "+file)
	}
	home.Worktree("app", "login", "login")
	home.Write(home.Worktree("app", "try", "try")+"/draft", "text\n")
	commit("new")
	claude := home.StartClaude("login")
	plugin := claude.StartControl()
	pane := open(t, home, 80, 24, "cd ~/app; reconciler watch")

	awaitSelected(pane, "login")
	pane.Press("L")
	pane.Await("Write new", "Land login at ", "on main?")
	pane.Press("y")
	pane.Await("Running the check", "printed", "Working")
	pane.Press("q")
	awaitSelected(pane, "login")
	home.Write("go", "")
	pane.Await("Land login: the check")
	pane.Press("L")
	pane.Await("printed", "exit status 1", "t tells the agent")
	pane.Press("t")
	pane.Await("Sent: login")
	if taken := plugin.Taken(); len(taken) != 1 || !strings.Contains(taken[0].Text, "exit status 1") || strings.Contains(taken[0].Text, "printed") {
		t.Errorf("want one prompt with the status and without the output, got %+v", taken)
	}

	commit("fixed")
	claude.SetStatus("idle", "")
	pane.Until("the turn's end", func(screen string) bool { return !strings.Contains(screen, "working") })
	pane.Press("L")
	pane.Await("on main?")
	pane.Press("s")
	pane.Await("Squash login at", "on main?")
	pane.Press("y")
	pane.Await("Landed login", "Stopped login", "Removed ~/login", "Done.")

	pane.Press("q")
	pane.Until("the list", func(screen string) bool { return !strings.Contains(screen, "Done.") })
	pane.Press("Tab", "Tab")
	pane.Await("~/try")
	pane.Press("G")
	awaitSelected(pane, "~/try")
	pane.Press("X")
	pane.Await("Commit to try", "draft", "and remove ~/try?")
	pane.Press("y")
	pane.Await("Saved the work on try", "Removed ~/try")
	if _, err := os.Stat(home.Path("app/fixed")); err != nil {
		t.Errorf("main lacks the agent's file: %v", err)
	}
}
