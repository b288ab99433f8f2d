// Command reconciler tells which coding agents are running, where, and which need a person.
//
// Each command is a file here that holds its flags, its wiring and its exit code.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
)

func main() {
	if isBridge(os.Args[1:]) {
		runBridge(os.Args[2])
		return
	}
	if len(os.Args) == 3 && os.Args[1] == launch.Command && filepath.IsAbs(os.Args[2]) {
		os.Exit(launch.Serve(os.Args[2]))
	}
	// A hook runs on every turn of every agent, and must never fail: it gets no flags and no config.
	if len(os.Args) > 1 && os.Args[1] == "hook" && !asksForHelp(os.Args[2:]) {
		runHook(os.Args[2:])
		return
	}
	in := &invocation{env: os.Environ(), stdout: os.Stdout, stderr: os.Stderr}
	if zone := in.env.RuleZone(); zone != nil {
		time.Local = zone
	}
	os.Exit(in.report(dispatch(context.Background(), in, os.Args[1:])))
}

func asksForHelp(args []string) bool {
	return len(args) == 1 && (args[0] == "--help" || args[0] == "-h")
}

func dispatch(ctx context.Context, in *invocation, args []string) error {
	name, rest := splitCommand(args)
	cmd, err := findCommand(name)
	if err != nil {
		return err
	}
	flags, run := cmd.bind(in)
	if bare := len(rest) == len(args); bare {
		if err := misplacedCommand(flags, args); err != nil {
			return err
		}
	}
	switch err := flags.Parse(rest); {
	case errors.Is(err, pflag.ErrHelp):
		return printHelp(in, cmd)
	case err != nil:
		return badFlag(err, cmd, flags, rest)
	case cmd.args == "" && flags.NArg() > 0:
		return usagef("%s takes no arguments, but got %q", cmd.name, flags.Arg(0))
	}
	return run(ctx, flags.Args())
}

// splitCommand takes out the command's name, which may follow --config. With none, it is `who`.
func splitCommand(args []string) (name string, rest []string) {
	i := 0
	if len(args) > 1 && args[0] == "--config" {
		i = 2
	} else if len(args) > 0 && strings.HasPrefix(args[0], "--config=") {
		i = 1
	}
	switch {
	case len(args) > i && asksForHelp(args[i:i+1]):
		return "help", args[i+1:]
	case len(args) == 1 && args[0] == "--version":
		return "version", nil
	case i == len(args) || strings.HasPrefix(args[i], "-"):
		return "who", args
	}
	return args[i], append(args[:i:i], args[i+1:]...)
}

func findCommand(name string) (command, error) {
	var names []string
	for _, cmd := range commands() {
		if cmd.name == name {
			return cmd, nil
		}
		names = append(names, cmd.name)
	}
	return command{}, unknownCommand(name, names)
}

// exitError ends the program with a code other than 1, or without a message.
type exitError struct {
	code  int
	cause error // nil when the output has already said it
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// errReported is a failure that the command's output already shows.
var errReported = exitError{code: 1}

// usagef reports bad usage or a bad config.
func usagef(format string, args ...any) error { return exitError{2, fmt.Errorf(format, args...)} }

func (in *invocation) report(err error) int {
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{1, err}
	}
	if !ok && app.IsInvalid(err) {
		exit.code = 2
	}
	if exit.cause != nil {
		fmt.Fprint(in.stderr, "reconciler: ")
		for line := range strings.SplitSeq(exit.cause.Error(), "\n") {
			fmt.Fprintln(in.stderr, agent.Printable(line))
		}
	}
	return exit.code
}
