package main

import (
	"context"

	"github.com/spf13/pflag"

	"reconciler/reconcile/system/terminal"
)

func seenCommand() command {
	return command{
		name:    "seen",
		args:    "[ID...]",
		summary: "Mark results as seen",
		about: `A finished or failed turn is unseen until you jump to it, focus its pane, prompt the agent again or
run this. An agent that died or failed is listed until then. Exits 1 if an id matches no agent.`,
		examples: `reconciler seen login-bug
reconciler seen --repo acme/app
reconciler seen --all`,
		setup: setupSeen,
	}
}

func setupSeen(in *invocation, flags *pflag.FlagSet) runner {
	all := flags.Bool("all", false, "every agent")
	pane := flags.String("pane", "", "only the agents in this tmux `PANE`, such as %3")
	follow := &followFlags{in: in, filters: addFilterFlags(flags)}
	return func(ctx context.Context, ids []string) error {
		if flags.Changed("pane") && *pane == "" {
			return usagef("--pane has an empty value")
		}
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		if f.filter.IsZero() && !*all && *pane == "" {
			return usagef("seen needs an id, a filter, --pane or --all")
		}
		snapshot, _, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		rows := snapshot.Rows()
		if len(rows) == 0 && len(ids) > 0 {
			return errNoMatch
		}
		if *pane != "" {
			rows = terminal.Controller{Env: in.env}.InPane(ctx, *pane, rows)
		}
		return f.inbox.MarkSeen(rows...)
	}
}
