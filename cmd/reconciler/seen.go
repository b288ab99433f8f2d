package main

import (
	"context"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/system/terminal"
)

func seenCommand() command {
	return command{
		name:    "seen",
		args:    "[ID...]",
		summary: "Mark results as seen",
		about: `A finished or failed turn is unseen until you jump to it, focus its pane, prompt the agent again or
run this. An agent that has ended unseen is listed until then. Exits 1 if an id matches no agent.`,
		examples: `reconciler seen login-bug
reconciler seen --repo acme/app
reconciler seen --all`,
		setup: setupSeen,
	}
}

func setupSeen(in *invocation, flags *pflag.FlagSet) runner {
	all := flags.Bool("all", false, "every agent")
	pane := flags.String("pane", "", "only the agents in this tmux `PANE`, such as %3")
	selector := addActionFilters(in, flags)
	return func(ctx context.Context, ids []string) error {
		if flags.Changed("pane") && *pane == "" {
			return usagef("--pane has an empty value")
		}
		selected, err := selector.selectAgents(ctx, ids)
		if err != nil {
			return err
		}
		if selected.filter.IsZero() && !*all && *pane == "" {
			return usagef("seen needs an id, a filter, --pane or --all")
		}
		rows := selected.Rows()
		if len(rows) == 0 && len(ids) > 0 {
			return app.ErrNoMatch
		}
		if *pane != "" {
			rows = terminal.Controller{Env: in.env}.InPane(ctx, *pane, rows)
		}
		return selected.do(ctx, app.Action{Verb: app.Seen}, rows...)
	}
}
