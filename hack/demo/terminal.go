package main

import (
	"io"
	"os/exec"

	"github.com/creack/pty"

	"reconciler/hack/fixture"
)

// terminalArgument makes this program the terminal that `new` opens, so that the demo needs no tmux.
const terminalArgument = "terminal"

// hiddenTerminal runs a command in a terminal that nobody sees.
func hiddenTerminal(t fixture.T, argv []string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	terminal, err := pty.Start(cmd)
	fixture.Must(t, err)
	_, _ = io.Copy(io.Discard, terminal) // on Linux, the command's end is an error
	_ = cmd.Wait()
}
