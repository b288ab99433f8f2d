package main

import (
	"context"
	"os"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile"

	"github.com/spf13/pflag"
	"golang.org/x/term"
)

func jumpCommand() command {
	return command{
		name:    "jump",
		args:    "[ID]",
		summary: "Focus the terminal of the next agent that needs you",
		about: `With no id, each call moves on to the next agent that waits or has an unseen result, and wraps
around. When there is none, it goes through those that have finished. A jump marks the result as seen.
It knows tmux, screen, Zellij, kitty, WezTerm, Konsole, Ghostty, iTerm2 and Terminal.app, and raises the
window of any other terminal. Where it cannot jump, or would be guessing, it prints the tty and the
folder and exits 1.
For an agent that has died it goes to its shell, which needs a hook, a plugin, wrap or a declared pid.`,
		examples: `reconciler jump
reconciler jump 949c7c62
reconciler jump --back`,
		setup: setupJump,
	}
}

func setupJump(in *invocation, flags *pflag.FlagSet) runner {
	back := flags.Bool("back", false, "return to where you were before you jumped")
	selector := addActionFilters(in, flags)
	return func(ctx context.Context, words []string) error {
		if len(words) > 1 {
			return usagef("jump takes one id, but got %d", len(words))
		}
		if *back {
			return in.arrive(jumpBack(ctx, selector, words))
		}
		selected, err := selector.selectAgents(ctx, words)
		if err != nil {
			return err
		}
		return in.arrive(selected.backend.JumpAmong(ctx, in.caller(selected.All), selected.Rows(), selected.filter))
	}
}

func jumpBack(ctx context.Context, selector *selector, words []string) (app.Outcome, error) {
	backend, q, err := selector.open(ctx, words)
	if err != nil {
		return app.Outcome{}, err
	}
	if !q.Filter.IsZero() {
		return app.Outcome{}, usagef("--back takes no id and no filter")
	}
	return backend.JumpBack(ctx, selector.in.caller(reconcile.Snapshot{}))
}

// jumpToPending stays in place when no agent waits and no result is unseen.
func jumpToPending(ctx context.Context, in *invocation) (app.Outcome, error) {
	selected, err := (&selector{in: in}).selectAgents(ctx, nil)
	if err != nil {
		return app.Outcome{}, err
	}
	return selected.backend.JumpToPending(ctx, in.caller(selected.All), selected.Rows())
}

// arrive does what an action leaves to do, unless it has failed.
func (in *invocation) arrive(outcome app.Outcome, err error) error {
	switch {
	case err != nil:
		return err
	case outcome.Attach != nil:
		outcome.Attach.Stdin, outcome.Attach.Stdout, outcome.Attach.Stderr = os.Stdin, in.stdout, in.stderr
		return outcome.Attach.Run()
	case outcome.Note != "":
		in.warn(outcome.Note)
	}
	return nil
}

// hasTerminal reports whether a person can type and see.
func (in *invocation) hasTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(in.stdout.Fd()))
}
