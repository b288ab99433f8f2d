package main

import (
	"context"

	"github.com/spf13/pflag"
)

func configCommand() command {
	return command{
		name:    "config",
		summary: "Print the effective settings as commented TOML",
		about:   "The file is optional. It is --config, RECONCILER_CONFIG or ~/.config/reconciler/config.toml.",
		examples: `reconciler config
reconciler config --config ./trial.toml`,
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(context.Context, []string) error {
				cfg, err := in.config()
				if err != nil {
					return err
				}
				return in.print(cfg.Commented())
			}
		},
	}
}
