package main

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// recipe returns the code blocks under a heading of the manual.
func recipe(t *testing.T, page, heading string) (blocks []string) {
	_, section, _ := strings.Cut(readFile(t, pagePath(page)), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for i, part := range strings.Split(section, "```") {
		if _, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks = append(blocks, code)
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("no code under %q", heading)
	}
	return blocks
}

func TestRecipeForTmux(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	server := home.Tmux(t, "desk")
	server.Session(100, 24, "cat")
	server.Run("source-file", home.Write(".tmux.conf", recipe(t, "list.md", "A status bar")[0]+recipe(t, "terminals.md", "tmux")[0]))
	terminal := home.Tmux(t, "glass").Session(100, 24, "tmux -u -S "+server.Socket+" attach")
	terminal.Await("[0]")
	terminal.Press("C-b", "a")
	terminal.Await("no agent needs you")

	pane := server.Open("echo this is the agent; exec cat", "new-window")
	home.Declare("a", agent.NeedsInput, "--pid", strconv.Itoa(pane.PID))
	terminal.Await("1 needs input (app)")
	terminal.Press("C-b", "a")
	terminal.Await("this is the agent")
	terminal.Press("C-b", "G")
	terminal.Await("▲")
}

func TestRecipeForFiveAgents(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	terminal := home.InstallClaude(t)
	// Its prompt is the state in which it ends.
	home.Write("bin/claude", `#!/bin/sh
say() { reconciler declare --id "$PWD" --tool claude --pid $$ --state "$1"; }
last=$(cat)
say working
until [ -e ~/go ]; do sleep 0.1; done
say "$last"
read -r _ </dev/tty
`)
	for i, prompt := range []string{"done", "done", "needs_input", "done", "done"} {
		home.Write(fmt.Sprintf("app/tasks/eng-%d.md", i), prompt)
	}
	home.Write("recipe", recipe(t, "scripts.md", "Five agents in worktrees")[0])
	pane := terminal.Session(120, 24, `cd app && sh ~/recipe; echo "exit $?"; cat`)
	pane.Await("Started eng-4")
	home.Write("go", "")
	screen := pane.Await("waiting", "is needs_input", "exit 4")
	if strings.Count(screen, " finished ") != 4 {
		t.Errorf("want four finished agents, got:\n%s", screen)
	}
}

func TestRecipesForAnImageAndACIJob(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")

	home.Link("reconciler", fixture.Binary(t))
	_, install, _ := strings.Cut(recipe(t, "install.md", "In an image or a CI job")[0], "USER dev\nRUN ")
	expect := func(script string, code int, output string) {
		t.Helper()
		result := fixture.Finish(t, home.Command("/bin/sh", "-ec", script))
		switch {
		case result.Code != code:
			t.Errorf("%s: got %+v, want exit %d", script, result, code)
		case !strings.Contains(result.Stdout, output):
			t.Errorf("%s: got %+v, want %q in the output", script, result, output)
		}
	}
	expect(install, 0, "settings.json")
	home.Write(".claude/settings.json", "{}\n")
	expect("reconciler once --check", 1, "+++ ~/.claude/settings.json")
	expect("reconciler once --json", 0, `"path":"`+home.Path(".claude/settings.json")+`"`)
	expect("reconciler once --check", 0, "")
}
