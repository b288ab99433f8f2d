package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/enrich/checkouts"
)

func diffCommand() command {
	return command{
		name:    "diff",
		args:    "ID",
		summary: "Show what an agent changed, committed or not",
		about: `It compares the agent's checkout, new files included, with the commit at which it left the base branch. On the base
branch it starts from where the session began. If the worktree has been removed, it shows the branch.
A terminal gets git's pager. The repository and its index are not changed.`,
		examples: `reconciler diff login
reconciler diff 949c7c62 --stat`,
		setup: setupDiff,
	}
}

func setupDiff(in *invocation, flags *pflag.FlagSet) runner {
	stat := flags.Bool("stat", false, "only each file's count of changed lines")
	return func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return usagef("diff takes one id, but got %d; `reconciler` lists the agents", len(args))
		}
		// The temporary files have to be removed, and Ctrl-C in the pager is the pager's.
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGHUP)
		defer stop()
		backend, q, err := (&selector{in: in}).open(ctx, args)
		if err != nil {
			return err
		}
		a, err := backend.FindResumable(ctx, backend.Snapshot(ctx, q), args[0])
		if err != nil {
			return err
		}
		format := "--patch"
		if *stat {
			format = "--stat"
		}
		pager, err := backend.Pager(ctx, a, nil, format)
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(a.Label, args[0]), err)
		}
		defer pager.Close()
		if len(pager.Changed) == 0 {
			in.warn(pager.Summary())
			return nil
		}
		defer in.warnOfUnread(pager.Changed)
		pager.Cmd.Stdin, pager.Cmd.Stdout, pager.Cmd.Stderr = os.Stdin, in.stdout, in.stderr
		return pager.Failure(pager.Cmd.Run())
	}
}

func (in *invocation) warnOfUnread(files []checkouts.ChangedFile) {
	var unread []string
	for _, file := range files {
		if file.Status == checkouts.FileUnread {
			unread = append(unread, file.Path)
		}
	}
	if len(unread) > 3 {
		unread = append(unread[:3], fmt.Sprintf("and %d more", len(unread)-3))
	}
	if len(unread) > 0 {
		in.warn("left out, as " + app.UnreadReasons + ": " + strings.Join(unread, ", "))
	}
}
