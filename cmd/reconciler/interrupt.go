package main

import (
	"context"

	"github.com/spf13/pflag"
)

func interruptCommand() command {
	return command{
		name:    "interrupt",
		args:    "ID",
		summary: "End an agent's current turn",
		about: `It needs [control] enabled = true. It does what Esc does at the agent's keyboard: the session stays.
It exits 0 once the turn has ended, and 1 if none was running.`,
		examples: `reconciler interrupt 949c7c62`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, args []string) error {
				if len(args) != 1 {
					return usagef("interrupt takes one id, but got %d", len(args))
				}
				target, err := findControlTarget(ctx, in, args[0], true)
				if err != nil {
					return err
				}
				return target.Interrupt(ctx, target.caller, target.agent)
			}
		},
	}
}
