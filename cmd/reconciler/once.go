package main

import (
	"context"
	"time"

	"github.com/spf13/pflag"
)

func onceCommand() command {
	return command{
		name:     "once",
		summary:  "Make one full pass: list agents, and put hooks and plugins in place",
		examples: `reconciler once`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, _ []string) error {
				cfg, err := in.config()
				if err != nil {
					return err
				}
				snapshot := newPass(cfg).Run(ctx, time.Now())
				if err := in.print(listing(in.screen(), cfg, snapshot, len(snapshot.Agents), false)); err != nil {
					return err
				}
				if len(snapshot.Errors) > 0 {
					return errReported
				}
				return collectRecords(cfg, time.Now())
			}
		},
	}
}
