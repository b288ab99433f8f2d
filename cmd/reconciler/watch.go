package main

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/cmd/reconciler/internal/watch"
	"reconciler/install"
	"reconciler/reconcile/system/process"
)

func watchCommand() command {
	return command{
		name:    "watch",
		args:    "[ID...]",
		summary: "Show agents live; jump to one, or answer it",
		about: `A full-screen view with tabs for agents, sessions, worktrees and usage. It also fits a 30-column sidebar.
You can start, review, stop and resume agents in it, and with [control] on, answer, prompt and land them.
Press ? for its keys.`,
		examples: `reconciler watch
tmux split-window -hbf -l 30 reconciler watch`,
		setup: setupWatch,
	}
}

func setupWatch(in *invocation, flags *pflag.FlagSet) runner {
	quitOnJump := flags.Bool("quit-on-jump", false, "quit after a jump, as a popup should")
	selector := addViewFlags(in, flags)
	selector.query.Usage, selector.query.Activity, selector.query.PullRequests = true, true, true
	return func(ctx context.Context, ids []string) error {
		backend, q, err := selector.open(ctx, ids)
		if err != nil {
			return err
		}
		if !in.hasTerminal() || in.env.Get("TERM") == "dumb" {
			return usagef("watch needs a terminal; for a pipe or a file use `reconciler events` or `reconciler who`")
		}
		exitAfterSignal(2*time.Second, syscall.SIGTERM)
		if !q.Fleet { // a fleet's list is worth a second core
			daemon.Tune()
		}
		self, _ := process.NewTable().Get(os.Getpid())
		return watch.Run(ctx, watch.Options{
			Screen: in.screen(), Backend: backend, Query: q,
			QuitOnJump: *quitOnJump,
			TTY:        self.TTY,
			Installer: func() (*install.Installer, error) {
				_, installer, err := in.installer()
				return installer, err
			},
		})
	}
}
