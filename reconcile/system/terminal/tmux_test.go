package terminal

import (
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// desk is a tmux server with a terminal attached, in whose first pane a person has a shell. The
// terminal is itself a pane of another server, so that it can be typed in and seen.
type desk struct {
	*fixture.Home
	server   *fixture.Tmux
	terminal fixture.Pane
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{Home: fixture.NewConfinedHome(t, "")}
	d.server = d.Tmux(t, "desk")
	d.server.Session(80, 24, shell)
	d.terminal = d.Tmux(t, "glass").Session(80, 24, "unset TMUX; tmux -u -S "+d.server.Socket+" attach; cat")
	d.terminal.Await("ready>")
	return d
}

const shell = "PS1='ready> ' exec sh"

// says is what an agent's pane runs.
func says(name string) string { return "echo this is " + name + "; exec cat" }

// seat declares an agent in a pane, by its process alone: no pane id is recorded.
func seat(home *fixture.Home, name string, state agent.State, pane fixture.Pane) {
	home.Declare(name, state, "--pid", strconv.Itoa(pane.PID))
}

func (d desk) awaitFocus(name string) {
	d.T.Helper()
	d.terminal.Await("this is " + name)
	d.terminal.Press("typed to "+name, "Enter")
	d.terminal.Await("typed to "+name, "typed to "+name)
}

func TestAcrossPanesWindowsAndSessionsByAKey(t *testing.T) {
	d := newDesk(t)
	d.server.Run("bind-key", "a", "run-shell", "reconciler jump")
	window := d.server.Open(says("window"), "new-window")
	far := d.server.Session(80, 24, "cat")
	d.server.Run("rename-session", "-t", far.ID, "a #b c")
	hidden := d.server.Open("cat", "new-window", "-t", far.Format("#{session_id}")+":")
	split := d.server.Open(says("split"), "split-window", "-t", hidden.ID)
	d.server.Run("resize-pane", "-Z", "-t", hidden.ID)
	seat(d.Home, "split", agent.NeedsInput, split)
	seat(d.Home, "window", agent.NeedsInput, window)

	d.terminal.Press("C-b", "a")
	d.awaitFocus("split")
	if screen := split.Screen(); !strings.Contains(screen, "typed to split") {
		t.Errorf("the keys went to another pane:\n%s", screen)
	}
	d.Declare("split", agent.Working)
	d.terminal.Press("C-b", "a")
	d.awaitFocus("window")
}

func TestToASubagentIsToItsParent(t *testing.T) {
	d := newDesk(t)
	seat(d.Home, "parent", agent.Working, d.server.Open(says("parent"), "new-window"))
	child := d.Declare("child", agent.Working, "--parent", "parent")
	d.terminal.Press("reconciler jump "+child.Short(), "Enter")
	d.awaitFocus("parent")
}

// Both servers have a pane %0, so only the tty can tell.
func TestToAServerThatNoTerminalShows(t *testing.T) {
	d := newDesk(t)
	seat(d.Home, "a", agent.Done, d.Tmux(t, "it's other").Session(80, 24, says("other")))
	d.terminal.Press("reconciler jump", "Enter")
	d.awaitFocus("other")
}

func TestFromOutsideToAServerWithinAnother(t *testing.T) {
	d := newDesk(t)
	seat(d.Home, "a", agent.NeedsInput, d.server.Session(80, 24, says("inner")))
	d.terminal.Run("select-window", "-t", d.terminal.Open("cat", "new-window").ID)
	result := d.Run("jump")
	d.awaitFocus("inner")
	if active := d.terminal.Format("#{window_active}"); active != "1" || !strings.Contains(result.Stderr, d.terminal.Socket) {
		t.Errorf("the outer window's active is %s; %+v", active, result)
	}
}

func TestFromAPlainTerminalItAttaches(t *testing.T) {
	t.Parallel()
	d := desk{Home: fixture.NewConfinedHome(t, "")}
	server := d.Tmux(t, "alone")
	server.Session(80, 24, "cat")
	seat(d.Home, "a", agent.NeedsInput, server.Open(says("alone"), "new-window"))
	if result := d.Run("jump"); result.Code != 1 || !strings.Contains(result.Stderr, "run: tmux -S "+server.Socket+" attach-session") {
		t.Errorf("with no terminal to attach: %+v", result)
	}
	d.terminal = d.Tmux(t, "glass").Session(80, 24, "unset TMUX; reconciler jump; cat")
	d.awaitFocus("alone")
}

func TestARecordedPaneCountsOnlyIfItRunsTheTool(t *testing.T) {
	d := newDesk(t)
	a := agent.Agent{ID: agent.NewID("claude", "a"), Tool: "claude", Terminal: agent.Terminal{Tmux: "%0"}}
	if _, err := (Controller{Env: d.Env}).Focus(t.Context(), a, nil); err == nil {
		t.Error("jumped to a pane that runs only a shell")
	}
	pane := d.server.Open("exec "+d.Write("bin/claude", "#!/bin/sh\necho this is claude; cat; :\n"), "new-window")
	pane.Await("this is claude")
	a.Terminal.Tmux = pane.ID
	_, err := Controller{Env: d.Env}.Focus(t.Context(), a, nil)
	if active := pane.Format("#{window_active}"); active != "1" {
		t.Errorf("its window is not selected: %v", err)
	}
}

func TestJumpLeadsToTheShellOfAnAgentThatDied(t *testing.T) {
	for source, script := range map[string]string{
		"hook":    `~/mytool`,
		"wrap":    `reconciler wrap --tool mytool -- sh -c 'kill -9 $$'`,
		"declare": `sh -c 'reconciler declare --id job --state working --pid $$; kill -9 $$'`,
	} {
		t.Run(source, func(t *testing.T) {
			d := newDesk(t)
			d.Write("mytool", "#!/bin/sh\necho {} | reconciler hook mytool prompt-submit; kill -9 $$\n")
			d.server.Open("exec "+d.Write("run", "#!/bin/sh\n"+script+"\n"+says("the shell")), "new-window").Await("this is the shell")
			fixture.WantIn(t, d.OK("status"), "1 died")
			d.OK("jump")
			d.awaitFocus("the shell")
		})
	}
}
