package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/terminal"
)

func jumpCommand() command {
	return command{
		name:    "jump",
		args:    "[ID]",
		summary: "Focus the terminal of the agent that needs you",
		about: `With no id, it takes the agent that has waited longest, or else the latest to finish. It knows tmux,
iTerm2 and Terminal.app; for any other terminal set [jump] command. Where it cannot jump, or would be
guessing, it prints the tty and the folder and exits 1.`,
		examples: `reconciler jump
reconciler jump 949c7c62
tmux bind-key a run-shell 'reconciler jump'`,
		setup: setupJump,
	}
}

func setupJump(in *invocation, flags *pflag.FlagSet) runner {
	follow := &followFlags{in: in, filters: addFilterFlags(flags)}
	return func(ctx context.Context, ids []string) error {
		if len(ids) > 1 {
			return usagef("jump takes one id, but got %d", len(ids))
		}
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		all := f.pass(ctx, time.Now()).Agents
		target, err := jumpTarget(f.filter, all)
		if err != nil {
			return err
		}
		arrival, err := terminal.Controller{Env: in.env, Command: f.cfg.Jump.Command, HasTerminal: in.hasTerminal()}.Focus(ctx, target, all)
		switch {
		case err != nil:
			return err
		case arrival.Attach != nil:
			arrival.Attach.Stdin, arrival.Attach.Stdout, arrival.Attach.Stderr = os.Stdin, in.stdout, in.stderr
			return arrival.Attach.Run()
		case arrival.Note != "":
			fmt.Fprintln(in.stderr, "reconciler: "+agent.Printable(arrival.Note))
		}
		return nil
	}
}

func jumpTarget(filter reconcile.Filter, all []agent.Agent) (agent.Agent, error) {
	if err := filter.CheckIDs(all); err != nil {
		return agent.Agent{}, usagef("%w", err)
	}
	selected := filter.Select(all)
	if target, ok := pick(selected); ok {
		return target, nil
	}
	named := len(filter.IDs)+len(filter.NativeIDs)+len(filter.PIDs)+len(filter.States)+len(filter.Worktrees) > 0
	switch {
	case len(selected) == 0:
		return agent.Agent{}, errors.New("no agent matches")
	case len(selected) == 1 && named:
		return selected[0], nil
	}
	return agent.Agent{}, errors.New("no agent needs input or has finished; name one by its id")
}

// hasTerminal reports whether a person can type and see.
func (in *invocation) hasTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(in.stdout.Fd()))
}

// pick returns the agent that has waited longest for a person, or else the latest to finish.
func pick(agents []agent.Agent) (picked agent.Agent, ok bool) {
	for _, a := range slices.SortedFunc(slices.Values(agents), agent.ByUrgency) {
		switch {
		case a.NeedsPerson():
			return a, true
		case a.Finished && !a.PartOfTurn && (!ok || a.Since.After(picked.Since)):
			picked, ok = a, true
		}
	}
	return picked, ok
}
