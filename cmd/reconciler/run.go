package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"reconciler/reconcile"
	"reconciler/reconcile/wake"
)

func runCommand() command {
	return command{
		name:     "run",
		summary:  "Run the loop in the foreground",
		examples: `reconciler run`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(ctx context.Context, _ []string) error {
				cfg, err := in.config()
				if err != nil {
					return err
				}
				ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
				defer stop()
				log := slog.New(slog.NewTextHandler(in.stderr, nil))
				loop := reconcile.Loop{Pass: newPass(cfg).Run, Interval: time.Duration(cfg.Interval)}
				following := sinks(cfg, log)
				for update := range wake.Updates(ctx, &loop, func(err error) { log.Warn("polling", "error", err) }) {
					for _, f := range following {
						f.Follow(update)
					}
					for _, t := range update.Transitions {
						log.Info("transition", "id", t.ID, "tool", t.Tool, "from", t.From, "to", t.To)
					}
				}
				for _, f := range following {
					f.Close()
				}
				return nil
			}
		},
	}
}
