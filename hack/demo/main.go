// Demo shows the real binary in a throwaway home. Its agents are stand-ins: real processes in real
// git worktrees, with the files and reports that the tools would give.
//
//	demo                 takes one task from start to finish
//	demo watch           opens the live view
//	demo picture FILE    saves the live view as an SVG picture; needs tmux
package main

import (
	"fmt"
	"os"

	"reconciler/hack/fixture"
)

func main() {
	var body func(*fixture.Program)
	args := os.Args[1:]
	switch {
	case len(args) == 0:
		body = func(p *fixture.Program) { day(newScene(p), os.Stdout) }
	case len(args) == 1 && args[0] == "watch":
		body = watch
	case len(args) == 2 && args[0] == "picture":
		body = func(p *fixture.Program) { picture(p, args[1]) }
	case len(args) > 1 && args[0] == terminalArgument:
		body = func(p *fixture.Program) { hiddenTerminal(p, args[1:]) }
	default:
		fmt.Fprintln(os.Stderr, "usage: demo [watch | picture FILE]")
		os.Exit(2)
	}
	if !fixture.RunProgram(body) {
		os.Exit(1)
	}
}

func watch(p *fixture.Program) {
	cmd := newScene(p).command("watch")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	fixture.Must(p, cmd.Run())
}
