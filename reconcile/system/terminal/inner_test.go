package terminal

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// innerAgent runs a command in a new window, and declares the agent that it starts with `sh agent.sh`.
func (d desk) innerAgent(t *testing.T, program, command string) fixture.Pane {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	d.Write("agent.sh", "echo $$ >pid.new; mv pid.new pid; "+says("inner")+"\n")
	pane := d.server.Open(command, "new-window", "-c", d.Dir)
	var pid []byte
	fixture.Eventually(t, "the agent has started", func() bool {
		pid, _ = os.ReadFile(d.Path("pid"))
		return len(pid) > 0
	})
	d.Declare("inner", agent.NeedsInput, "--pid", strings.TrimSpace(string(pid)))
	return pane
}

// python gives the agent a tty of its own, and passes keys and output on as `script` does.
const python = `python3 -c 'import pty; pty.spawn(["sh", "agent.sh"])'`

func TestAnAgentOnAnInnerTTYIsInThePaneThatShowsIt(t *testing.T) {
	for name, host := range map[string]struct{ program, command string }{
		"a wrapper":              {"python3", python},
		"a wrapper in a wrapper": {"python3", `python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' ` + python},
		"an editor":              {"vim", "vim -u NONE -c 'terminal sh agent.sh'"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			pane := d.innerAgent(t, host.program, host.command)
			pane.Await("this is inner")
			a := d.Only()
			if got := a.Terminal; got.Kind != "tmux" || got.Tmux != pane.ID || got.Label != "0:1" {
				t.Errorf("its terminal is %+v, want pane %s in tmux window 0:1", got, pane.ID)
			}
			fixture.WantIn(t, d.OK("peek", string(a.ID)), "this is inner")
			d.OK("jump", string(a.ID))
			d.awaitFocus("inner")
			if (Controller{Env: d.Env}).InFront(t.Context(), a, nil) {
				t.Error("it is in front, want that to be unknown: an editor may hide its terminal")
			}
		})
	}
}

// A terminal emulator that was started from a pane has a window of its own, and leaves the pane's tty alone.
func TestAnAgentInATerminalThatAPaneStartedIsNotInThatPane(t *testing.T) {
	const emulator = `python3 -c 'import os, pty; os.wait() if pty.fork()[0] else os.execlp("sh", "sh", "agent.sh")'`
	for i, command := range []string{emulator, "stty raw; set -m; " + emulator + " & cat"} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			d := newDesk(t)
			d.innerAgent(t, "python3", command)
			if got := d.Only().Terminal; got.Kind != "" {
				t.Errorf("its terminal is %+v, want one of no known kind", got)
			}
		})
	}
}
