package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/reconcile/system/terminal"
)

func tmuxCommand() command {
	return command{
		name:    "tmux",
		args:    "[ACTION]",
		summary: "Add the jump keys, a popup and a sidebar to tmux",
		about: `Sets up the running tmux server, and has a result marked as seen when you focus its pane.
It replaces no binding or hook of yours, and running it again changes nothing.
Put the first example at the end of .tmux.conf, as setup offers to do.
The keys and hooks run this command with an action: jump, back, sidebar or follow.`,
		examples: `run-shell 'reconciler tmux'
reconciler tmux --jump-key j --sidebar-key ''
reconciler tmux --print`,
		setup: setupTmux,
	}
}

func setupTmux(in *invocation, flags *pflag.FlagSet) runner {
	printOnly := flags.Bool("print", false, "only show the tmux commands")
	keys := tmuxsetup.DefaultKeys()
	flags.StringVar(&keys.Jump, "jump-key", keys.Jump, "the `KEY`, after the prefix, that jumps to the next agent")
	flags.StringVar(&keys.Back, "back-key", keys.Back, "the `KEY` that jumps back")
	flags.StringVar(&keys.Popup, "popup-key", keys.Popup, "the `KEY` that opens the popup")
	flags.StringVar(&keys.Sidebar, "sidebar-key", keys.Sidebar, "the `KEY` that shows or hides the sidebar")
	return func(ctx context.Context, args []string) error {
		server, err := in.installation().TmuxServer()
		switch {
		case err != nil:
			return err
		case len(args) > 1 || len(args) == 1 && *printOnly:
			return usagef("tmux takes one action, and none with --print")
		case len(args) == 1:
			return in.tmuxAction(ctx, server, args[0])
		}
		chosen := slices.DeleteFunc([]string{keys.Jump, keys.Back, keys.Popup, keys.Sidebar}, func(key string) bool { return key == "" })
		if len(slices.Compact(slices.Sorted(slices.Values(chosen)))) < len(chosen) {
			return usagef("the keys must differ, but are %q", chosen)
		}
		var lines, warnings []string
		if *printOnly {
			lines, warnings = server.Lines(ctx, keys)
			err = in.print(strings.Join(lines, "\n") + "\n")
		} else {
			warnings, err = server.Apply(ctx, keys)
		}
		for _, warning := range warnings {
			in.warn(warning)
		}
		return err
	}
}

// tmuxAction reports in the status line. tmux would open output or a failure over the user's pane.
func (in *invocation) tmuxAction(ctx context.Context, server tmuxsetup.Server, action string) error {
	var arrival terminal.Arrival
	var err error
	switch action {
	case "jump":
		arrival, err = jumpToPending(ctx, in)
	case "back":
		arrival, err = jumpBack(ctx, &selector{in: in}, nil)
	case "sidebar":
		err = server.ToggleSidebar(ctx)
	case "follow":
		return server.Follow(ctx)
	default:
		return usagef("tmux: %q is not one of jump, back, sidebar, follow", action)
	}
	if in.hasTerminal() {
		return in.arrive(arrival, err)
	}
	message := arrival.Note
	if err != nil {
		message = err.Error()
	}
	if message == "" {
		return nil
	}
	if _, unsaid := server.Terminals.Tmux(ctx, "", "display-message", "-d", "3000", "--", terminal.TmuxMessage(message)); unsaid != nil {
		return errors.New(message)
	}
	return nil
}
