package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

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
	follow := &followFlags{in: in, filters: &filterFlags{}}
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
		f, err := follow.follower(ctx, args[:1])
		if err != nil {
			return err
		}
		snapshot, _, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		switch {
		case len(snapshot.Agents) > 0:
			return f.inbox.SetName(snapshot.Agents[0], name)
		case len(snapshot.Ended) > 0:
			return f.inbox.SetName(snapshot.Ended[0], name)
		}
		return errNoMatch
	}
}

var errNoMatch = errors.New("no agent matches")
