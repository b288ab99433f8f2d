package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/setup"
	"reconciler/config"
	"reconciler/reconcile"
)

func setupCommand() command {
	return command{
		name:    "setup",
		summary: "Install the hooks and the service, and send a test alert",
		about: `Shows what it will do, and asks first. It then offers control and the tmux line, and lists your agents.
It is safe to run again, and a tool that you turned off by name stays off. It exits 1 if a file had to
be left as it is, or the service did not start.`,
		examples: `reconciler setup
reconciler setup --dry-run
reconciler setup --yes`,
		setup: setupSetup,
	}
}

func setupSetup(in *invocation, flags *pflag.FlagSet) runner {
	yes := flags.BoolP("yes", "y", false, "ask nothing, and leave control and tmux as they are")
	preview := addPreviewFlags(flags)
	return func(ctx context.Context, _ []string) error {
		if err := preview.check(); err != nil {
			return err
		}
		if !*yes && !preview.dryRun && !in.hasTerminal() {
			return usagef("nothing was changed: there is no terminal to ask on, so setup needs --yes; --dry-run shows what it would do")
		}
		cfg, installer, err := in.installer()
		if err != nil {
			return err
		}
		return reported(in.installation().Setup(ctx, cfg, installer, preview.options(*yes)))
	}
}

// installation gives package setup this command's terminal.
func (in *invocation) installation() *setup.Installation {
	return &setup.Installation{
		Env: in.env, ConfigFlag: in.configFlag, Release: version, LoadConfig: in.config,
		HookTimeout: hookTimeout, SplitCommand: splitCommand,
		Console: setup.Console{
			Screen: in.screen(), Stderr: in.stderr, Print: in.print, Confirm: in.confirm, Warn: in.warn, Report: func(err error) { in.report(err) }, Fill: fillLines,
			List: func(cfg *config.Config, snapshot reconcile.Snapshot) string {
				return listing(in.screen(), cfg, app.Selection{Snapshot: snapshot, All: snapshot}, nil)
			},
		},
	}
}

// reported keeps a failure that has been shown from being shown again.
func reported(err error) error {
	if errors.Is(err, setup.ErrIncomplete) {
		return errReported
	}
	return err
}
