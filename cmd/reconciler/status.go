package main

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/statusline"
	"reconciler/reconcile"
)

func statusCommand() command {
	return command{
		name:    "status",
		args:    "[ID...]",
		summary: "Print one line of counts for a status bar",
		about:   "The line is empty when there are no agents, and has a ! when a source failed.",
		examples: `reconciler status
tmux set -g status-right '#(reconciler status --style tmux)'
reconciler status --style waybar --state needs_input`,
		setup: setupStatus,
	}
}

func setupStatus(in *invocation, flags *pflag.FlagSet) runner {
	style := flags.String("style", "plain", "write for this `STYLE` of bar: plain, tmux or waybar")
	selector := addViewFlags(in, flags)
	selector.query.Terminals = false
	return func(ctx context.Context, ids []string) error {
		if !slices.Contains([]string{"plain", "tmux", "waybar"}, *style) {
			return usagef("--style: %q is not one of plain, tmux, waybar", *style)
		}
		selected, err := selector.selectAgents(ctx, ids)
		if err != nil {
			// A bar does not show standard error, and an empty line would mean that nobody waits.
			if _, broken := in.config(); broken != nil {
				_ = printStatus(in, *style, reconcile.Snapshot{Errors: []reconcile.SourceError{{Source: "config"}}})
			}
			return err
		}
		return printStatus(in, *style, selected.Snapshot)
	}
}

func printStatus(in *invocation, style string, snapshot reconcile.Snapshot) error {
	line := statusline.Plain(snapshot)
	switch {
	case style == "waybar":
		return in.printJSON(statusline.Waybar(snapshot))
	case line == "":
		return nil
	case style == "tmux":
		line = statusline.Tmux(snapshot)
	}
	return in.print(line + "\n")
}
