package main

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/footprint"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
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
		return in.print(in.whatRemains(plan.Config))
	}
}

// whatRemains lists what is left once the hooks are gone.
func (in *invocation) whatRemains(cfg *config.Config) string {
	items := slices.Concat(serviceItems(in.env), footprint.Tmux(in.env), footprint.Metrics(cfg), in.configItems(cfg), footprint.State(in.env, false), programItems(in.env))
	text := "\nThese remain:\n" + itemTable(in.screen(), items)
	if heartbeat.Find(in.env).Running {
		text += "The daemon is still running, and still sends alerts.\n"
	}
	return text + "`reconciler uninstall --purge` removes the service and reconciler's data.\n`reconciler setup` brings the hooks back.\n"
}

func (in *invocation) configItems(cfg *config.Config) []footprint.Item {
	_, named := config.Locate(in.env, in.configFlag)
	return footprint.Config(cfg, named)
}

func serviceItems(env config.Env) []footprint.Item {
	return footprint.Service(localService(env).Path())
}

func programItems(env config.Env) []footprint.Item {
	program, err := install.Self(env, version)
	if err != nil || program.Transient {
		return nil
	}
	return []footprint.Item{{What: "binary", Path: program.Path, Kept: "delete it, or remove its package"}}
}

func itemTable(screen table.Screen, items []footprint.Item) string {
	rows := [][]table.Cell{table.Header("WHAT", "WHERE", "NOTE")}
	for _, item := range items {
		rows = append(rows, table.Row(table.Plain, item.What, screen.Path(item.Path), screen.Path(item.Kept)))
	}
	if len(rows) == 1 {
		return ""
	}
	return screen.Grid(rows, nil)
}
