package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/land"
	"reconciler/reconcile/agent"
)

func landCommand() command {
	return command{
		name:    "land",
		args:    "ID",
		summary: "Check and merge an agent's branch, stop it, remove its worktree",
		about: `It shows a plan and asks. It merges with the local base branch in a scratch worktree, runs the
repository's check there, and only then moves the base. It never pushes or deletes a branch.
It exits 1 and changes nothing for a working agent, uncommitted work, a conflict, a failed check,
or your own edits in the way. If it is interrupted, run it again.`,
		examples: `reconciler land login-bug
reconciler land --squash --keep login-bug`,
		setup: setupLand,
	}
}

func setupLand(in *invocation, flags *pflag.FlagSet) runner {
	var options app.LandOptions
	flags.BoolVar(&options.Squash, "squash", false, "make one commit of the branch")
	flags.BoolVar(&options.Keep, "keep", false, "leave the agent running, and keep its worktree")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only show the plan")
	yes := flags.BoolP("yes", "y", false, "do not ask")
	return func(ctx context.Context, words []string) error {
		if len(words) != 1 {
			return usagef("land takes one id, but got %d", len(words))
		}
		backend, q, err := (&selector{in: in, acts: true}).open(ctx, words)
		if err != nil {
			return err
		}
		all := backend.Snapshot(ctx, q)
		a, err := backend.SelectToLand(ctx, all, q.Filter)
		if err != nil {
			return err
		}
		from := in.caller(all)
		plan := func(ctx context.Context) (app.Proposal, error) { return backend.PlanLand(ctx, from, a, options) }
		err = in.propose(ctx, plan, options.DryRun, *yes)
		prompt := app.PromptFor(err)
		if prompt == "" || a.State == agent.Gone {
			return err
		}
		in.report(err)
		if *yes || options.DryRun || !in.hasTerminal() || backend.Control.CheckOn() != nil {
			return cmp.Or(in.printLines("To tell the agent:", "  "+land.CommandLine([]string{"reconciler", "send", a.ID.Short(), strings.ReplaceAll(prompt, "\n", " ")})), error(errReported))
		}
		return cmp.Or(in.offerToTell(ctx, a, prompt), error(errReported))
	}
}

func (in *invocation) offerToTell(ctx context.Context, a agent.Agent, prompt string) error {
	if err := in.printLines(strings.Split("\n"+prompt+"\n", "\n")...); err != nil {
		return err
	}
	agreed, err := in.confirm("Send this to "+agent.Printable(a.Label)+"?", false)
	if !agreed {
		return err
	}
	selected, now, err := in.selectControlled(ctx, string(a.ID))
	if err != nil {
		return err
	}
	if err := selected.do(ctx, app.Action{Verb: app.Send, Text: prompt}, now); err != nil {
		return err
	}
	return in.print("Sent.\n")
}

func removeWorktree(ctx context.Context, in *invocation, flags *pflag.FlagSet, dirs []string, options app.RemoveOptions, yes bool) error {
	if len(dirs) != 1 {
		return usagef("worktrees remove takes one folder, but got %d", len(dirs))
	}
	for _, name := range []string{"json", "older-than", "repo", "branch", "worktree"} {
		if flags.Changed(name) {
			return usagef("--%s is not for `worktrees remove`", name)
		}
	}
	backend, err := in.backend()
	if err != nil {
		return err
	}
	from := app.Caller{Interface: "cli", HasTerminal: in.hasTerminal()}
	plan := func(ctx context.Context) (app.Proposal, error) {
		return backend.PlanRemove(ctx, from, dirs[0], options)
	}
	err = in.propose(ctx, plan, options.DryRun, yes)
	if errors.Is(err, app.ErrUnsaved) {
		return errors.New(err.Error() + ", with --save")
	}
	return err
}

// propose shows a plan, asks, and carries it out.
func (in *invocation) propose(ctx context.Context, plan func(context.Context) (app.Proposal, error), dryRun, yes bool) error {
	var p app.Proposal
	err := interruptible(ctx, func(ctx context.Context) (err error) {
		p, err = plan(ctx)
		return err
	})
	if err := cmp.Or(in.printLines(p.Lines...), err); err != nil || dryRun {
		return err
	}
	switch {
	case p.Question == "":
		return in.print("Nothing is left to do.\n")
	case yes:
	case !in.hasTerminal():
		return usagef("there is no terminal to ask on, so nothing was changed; give --yes")
	default:
		agreed, err := in.confirm(agent.Printable(p.Question), false)
		if !agreed {
			return cmp.Or(err, errors.New("you answered no, so nothing was changed"))
		}
	}
	say := func(line string) { _ = in.printLines(line) } // the work goes on without its report
	return interruptible(ctx, func(ctx context.Context) error { return p.Run(ctx, app.Progress{Say: say, Output: in.stderr}) })
}

// interruptible lets work clean up after a signal.
func interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func (in *invocation) printLines(lines ...string) error {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(agent.Printable(line) + "\n")
	}
	return in.print(text.String())
}
