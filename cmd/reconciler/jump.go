package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/reconcile/act/jump"
	"reconciler/reconcile/system/terminal"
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
folder and exits 1.`,
		examples: `reconciler jump
reconciler jump 949c7c62
reconciler jump --back`,
		setup: setupJump,
	}
}

type jumpOptions struct {
	back bool
	// pendingOnly stays in place when no agent waits and no result is unseen.
	pendingOnly bool
}

func setupJump(in *invocation, flags *pflag.FlagSet) runner {
	var options jumpOptions
	flags.BoolVar(&options.back, "back", false, "return to where you were before you jumped")
	follow := &followFlags{in: in, filters: addFilterFlags(flags)}
	return func(ctx context.Context, ids []string) error {
		if len(ids) > 1 {
			return usagef("jump takes one id, but got %d", len(ids))
		}
		arrival, err := follow.jump(ctx, ids, options)
		if err != nil {
			return err
		}
		return in.arrive(arrival)
	}
}

func (f *followFlags) jump(ctx context.Context, ids []string, options jumpOptions) (terminal.Arrival, error) {
	f.unlabelled = true
	follower, err := f.follower(ctx, ids)
	if err != nil {
		return terminal.Arrival{}, err
	}
	jumper, filter := follower.jumper(f.in.hasTerminal()), follower.filter
	if options.back {
		if !filter.IsZero() {
			return terminal.Arrival{}, usagef("--back takes no id and no filter")
		}
		return jumper.Back(ctx)
	}
	snapshot := follower.pass(ctx, time.Now())
	narrowed, err := follower.narrow(snapshot)
	if err != nil {
		return terminal.Arrival{}, err
	}
	all, selected := snapshot.Rows(), narrowed.Rows()
	named := len(filter.IDs)+len(filter.NativeIDs)+len(filter.PIDs)+len(filter.States)+len(filter.Worktrees) > 0
	switch pending, finished := jump.Pending(selected), jump.Finished(selected); {
	case len(pending) > 0:
		return jumper.Next(ctx, pending, all)
	case options.pendingOnly:
		return terminal.Arrival{Note: "no agent needs you"}, nil
	case len(selected) == 0 && filter.IsZero():
		return terminal.Arrival{}, errors.New("no agents are running")
	case len(selected) == 0:
		return terminal.Arrival{}, errNoMatch
	case len(selected) == 1 && named:
		return jumper.To(ctx, selected[0], all)
	case len(finished) > 0:
		arrival, err := jumper.Next(ctx, finished, all)
		// From a key of the user's, tmux would open this note over the pane.
		if arrival.Note == "" && f.in.hasTerminal() {
			arrival.Note = "no agent needs you; you have seen this result already"
		}
		return arrival, err
	}
	return terminal.Arrival{}, errors.New("no agent needs input or has finished; name one by its id")
}

func (f *follower) jumper(hasTerminal bool) jump.Jumper {
	return jump.Jumper{
		Terminals: terminal.Controller{Env: f.cfg.Env, Command: f.cfg.Jump.Command, HasTerminal: hasTerminal},
		MarkSeen:  f.inbox.MarkSeen,
	}
}

// arrive does what a jump leaves to do.
func (in *invocation) arrive(arrival terminal.Arrival) error {
	switch {
	case arrival.Attach != nil:
		arrival.Attach.Stdin, arrival.Attach.Stdout, arrival.Attach.Stderr = os.Stdin, in.stdout, in.stderr
		return arrival.Attach.Run()
	case arrival.Note != "":
		in.warn(arrival.Note)
	}
	return nil
}

// hasTerminal reports whether a person can type and see.
func (in *invocation) hasTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(in.stdout.Fd()))
}
