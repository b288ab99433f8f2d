package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/config"
	"reconciler/install"
)

func uninstallCommand() command {
	return command{
		name:    "uninstall",
		args:    "[TOOL...]",
		summary: "Remove hooks and plugins, or with --purge everything",
		about: `Turns the tools' hooks off in config.toml, so that nothing brings them back, and restores each file
that was edited. With no tool it covers every tool and the wrappers, and says what remains.
--purge also removes the service, the config, history and all other data, and asks first. It keeps
this binary, and any file that you wrote or linked.`,
		examples: `reconciler uninstall --dry-run
reconciler uninstall gemini
reconciler uninstall
reconciler uninstall --purge`,
		setup: setupUninstall,
	}
}

func setupUninstall(in *invocation, flags *pflag.FlagSet) runner {
	preview := addPreviewFlags(flags)
	purging := flags.Bool("purge", false, "also remove the service and all of reconciler's data")
	yes := flags.BoolP("yes", "y", false, "with --purge, do not ask")
	return func(ctx context.Context, tools []string) error {
		if *purging && len(tools) > 0 {
			return usagef("--purge removes everything, so it takes no tool")
		}
		if *purging {
			return runPurge(ctx, in, *preview, *yes)
		}
		plan, err := in.applyToggles(ctx, install.Request{Verb: install.Uninstall, Tools: tools}, *preview)
		switch {
		case err != nil || preview.dryRun:
			return err
		case len(tools) > 0:
			return in.print(changes.StillOn(plan))
		}
		return in.print(in.installation().WhatRemains(plan.Config))
	}
}

func runPurge(ctx context.Context, in *invocation, preview previewFlags, yes bool) error {
	if err := cmp.Or(preview.check(), in.env.Check()); err != nil {
		return usagef("%w", err)
	}
	if !yes && !preview.dryRun && !in.hasTerminal() {
		return usagef("nothing was removed: there is no terminal to ask on, so --purge needs --yes; --dry-run shows what it would remove")
	}
	cfg, err := in.configOrDefault()
	_, named := config.Locate(in.env, in.configFlag)
	if named && errors.Is(err, os.ErrNotExist) {
		return usagef("%w", err)
	}
	if err != nil {
		in.warn(err.Error() + "; going on without the config")
	}
	return reported(in.installation().Purge(ctx, cfg, preview.options(yes)))
}
