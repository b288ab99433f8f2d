package main

import (
	"context"

	"reconciler/cmd/reconciler/internal/app"

	"github.com/spf13/pflag"
)

func interruptCommand() command {
	return command{
		name:    "interrupt",
		args:    "ID",
		summary: "End an agent's current turn",
		about: `It needs [control] enabled = true. It does what Esc does at the agent's keyboard: the session stays.
It exits 0 once the turn has ended, and 1 if none was running. Between turns it cancels a "continue"
that is due after a limit.`,
		examples: `reconciler interrupt 949c7c62`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, args []string) error {
				if len(args) != 1 {
					return usagef("interrupt takes one id, but got %d", len(args))
				}
				selected, a, err := in.selectControlled(ctx, args[0])
				if err != nil {
					return err
				}
				if !a.ContinuesAt.IsZero() {
					return selected.do(ctx, app.Action{Verb: app.Stay}, a)
				}
				return selected.do(ctx, app.Action{Verb: app.Interrupt}, a)
			}
		},
	}
}
