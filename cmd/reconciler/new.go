package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func newCommand() command {
	return command{
		name:    "new",
		args:    "NAME [PROMPT] [-- ARGS]",
		summary: "Start an agent in a new branch, worktree and terminal",
		about: `It makes the branch NAME from the base as last fetched, copies what .worktreeinclude lists, runs the
repository's setup, and opens a tmux window or [sessions] terminal. It returns once the agent is listed.
With - as PROMPT it reads standard input. ARGS go to the agent.`,
		examples: `reconciler new login-bug 'Fix the login timeout'
reconciler new review --here --tool codex - <task.md
reconciler new docs -- --model haiku`,
		setup: setupNew,
	}
}

func setupNew(in *invocation, flags *pflag.FlagSet) runner {
	var n app.NewAgent
	flags.StringVar(&n.Tool, "tool", "", "start this `TOOL`, in place of the config's")
	flags.StringVar(&n.Base, "base", "", "start the branch at `REF`")
	flags.BoolVar(&n.Here, "here", false, "work in this folder, with no new branch or worktree")
	asJSON := flags.Bool("json", false, "print JSON")
	return func(ctx context.Context, args []string) (err error) {
		if dash := flags.ArgsLenAtDash(); dash >= 0 {
			args, n.Args = args[:dash], args[dash:]
		}
		switch {
		case len(args) < 1 || len(args) > 2:
			return usagef("new takes a name and one prompt; put a prompt of several words in quotes")
		case n.Here && n.Base != "":
			return usagef("--here makes no branch, so it takes no --base")
		case flags.Changed("base") && n.Base == "", flags.Changed("tool") && n.Tool == "":
			return usagef("--base or --tool has an empty value")
		}
		n.Name, n.Progress = args[0], in.stderr
		if n.Prompt, err = readPrompt(args[1:]); err != nil {
			return err
		}
		if n.Dir, err = os.Getwd(); err != nil {
			return err
		}
		return startAgent(ctx, in, n, *asJSON)
	}
}

func readPrompt(args []string) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	if args[0] != "-" {
		return args[0], nil
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, control.MaxPrompt+1))
	if len(data) > control.MaxPrompt {
		return "", usagef("the prompt is over 1 MiB")
	}
	return string(data), err
}

func startAgent(ctx context.Context, in *invocation, n app.NewAgent, asJSON bool) error {
	backend, err := in.backend()
	if err != nil {
		return err
	}
	// An interrupt removes what has been made so far.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	launched, err := backend.Start(ctx, in.caller(reconcile.Snapshot{}), n)
	a := launched.Agent
	if launched.Wait != nil { // it has this terminal
		if code := launched.Wait(); err == nil {
			return exitError{code: code}
		}
	}
	if err != nil {
		return err
	}
	in.warnOfEach(launched.Notes)
	if asJSON {
		return in.printJSON(struct {
			Version  int            `json:"version"`
			ID       agent.ID       `json:"id"`
			Name     string         `json:"name"`
			Tool     string         `json:"tool"`
			Worktree agent.Worktree `json:"worktree,omitzero"`
			Terminal agent.Terminal `json:"terminal"`
		}{1, a.ID, a.Name, a.Tool, a.Worktree, a.Terminal})
	}
	return in.print(agent.Printable(fmt.Sprintf("Started %s (%s, %s) in %s%s", a.Label, a.Tool, a.ID.Short(), in.screen().Path(a.Folder()), inTerminal(a.Terminal))) + "\n")
}

func inTerminal(t agent.Terminal) string {
	if t.Label == "" {
		return ""
	}
	return ", at " + t.Kind + " " + t.Label
}
