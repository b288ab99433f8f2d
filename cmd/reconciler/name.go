package main

import (
	"context"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
)

func nameCommand() command {
	return command{
		name:    "name",
		args:    "ID [NAME]",
		summary: "Name an agent",
		about: `A name shows in every list and alert, and works wherever an id does. It has up to 64 printable
characters. With no NAME, the name that this command gave is removed.`,
		examples: `reconciler name 949c7c62 login-bug
reconciler jump login-bug
reconciler name login-bug`,
		setup: setupName,
	}
}

func setupName(in *invocation, _ *pflag.FlagSet) runner {
	return func(ctx context.Context, args []string) error {
		var name string
		switch len(args) {
		case 1:
		case 2:
			name = args[1]
		default:
			return usagef("name takes an id and one name; put a name with spaces in quotes")
		}
		if err := agent.CheckName(name); err != nil && name != "" {
			return usagef("%w", err)
		}
		selected, a, err := (&selector{in: in, acts: true}).selectOne(ctx, args[0])
		if err != nil {
			return err
		}
		return selected.do(ctx, app.Action{Verb: app.Name, Text: name}, a)
	}
}
