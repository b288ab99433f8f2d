package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/enrich/checkouts"
)

func worktreesCommand() command {
	return command{
		name:    "worktrees",
		args:    "[prune|remove] [DIR...]",
		summary: "List worktrees with their changes and collisions, or remove some",
		about: "Lists the worktrees of this repository, of those named, and of those where agents are or lately were. " +
			"prune shows a plan and asks. It removes only merged worktrees that hold nothing that exists nowhere else, " +
			"and keeps every branch. Given a DIR, prune covers only that linked worktree, or for a main checkout its repository. " +
			"remove takes one worktree, merged or not, under the same rules against loss, and keeps its branch.",
		examples: `reconciler worktrees
reconciler worktrees --json ~/src/app
reconciler worktrees prune --dry-run
reconciler worktrees prune --older-than 7d --yes .
reconciler worktrees remove --save ../app-login`,
		setup: setupWorktrees,
	}
}

func setupWorktrees(in *invocation, flags *pflag.FlagSet) runner {
	asJSON := flags.Bool("json", false, "print JSON")
	olderThan := flags.String("older-than", "1d", "prune only what has been unused for this `DURATION`, such as 12h or 7d")
	dryRun := flags.Bool("dry-run", false, "for prune and remove: only show the plan")
	yes := flags.BoolP("yes", "y", false, "for prune and remove: do not ask")
	save := flags.Bool("save", false, "for remove: first commit uncommitted work to its branch")
	filters := addCheckoutFilters(in, flags)
	return func(ctx context.Context, dirs []string) error {
		if len(dirs) > 0 && dirs[0] == "remove" {
			return removeWorktree(ctx, in, flags, dirs[1:], app.RemoveOptions{Save: *save, DryRun: *dryRun}, *yes)
		}
		if *save {
			return usagef("--save is only for `worktrees remove`")
		}
		pruning := len(dirs) > 0 && dirs[0] == "prune"
		if pruning {
			dirs = dirs[1:]
		} else if *dryRun || *yes {
			return usagef("--dry-run and --yes are only for `worktrees prune` and `worktrees remove`")
		}
		usedBefore, err := app.ParseAge(*olderThan, time.Now())
		if err != nil {
			return usagef("--older-than: %q is not a length of time, such as 90m, 12h or 7d", *olderThan)
		}
		backend, selected, err := filters.open(ctx, nil)
		if err != nil {
			return err
		}
		scope := app.WorktreeScope{Dirs: dirs, Exact: pruning && len(dirs) > 0, Here: ".", Filter: selected.Filter, UsedBefore: usedBefore}
		q, err := backend.WorktreeQuery(ctx, scope)
		if err != nil {
			return err
		}
		if pruning {
			return prune{in, backend, q, *asJSON, *dryRun, *yes}.run(ctx)
		}
		reader := backend.CheckoutReader()
		backend.RefreshElsewhere = in.refreshElsewhere
		report, err := withProgress(ctx, in, reader, func(ctx context.Context) checkouts.Report { return backend.WithPullRequests(ctx, reader.List(ctx, q)) })
		switch {
		case err != nil:
			return err
		case *asJSON:
			return in.printJSON(report)
		case len(report.Worktrees) == 0 && !q.Filter.IsZero():
			return in.print("No worktree matches.\n" + in.screen().Unread(report.Errors))
		case len(report.Worktrees) == 0:
			return in.print("No worktrees: this folder is in no git repository, and no agent is in one.\n" + in.screen().Unread(report.Errors))
		}
		return in.print(in.screen().Worktrees(report, q.Occupancy.Agents, time.Now()))
	}
}

// untilInterrupted returns a context that a signal ends, so that git is stopped and its temporary
// files are removed. Unlike [exitAfterSignal] it lets go of the signals at stop, as prune's question
// needs. After a signal the process ends within a few seconds, even if its output is blocked.
func untilInterrupted(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	received := make(chan os.Signal, 1)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		select {
		case <-received:
			signal.Stop(received)
			cancel()
			time.AfterFunc(3*time.Second, func() { os.Exit(errInterrupted.code) })
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(received)
		cancel()
	}
}

var errInterrupted = exitError{130, errors.New("interrupted")}

// withProgress runs work. If that takes long and standard error is a terminal, it shows how far it is.
func withProgress[T any](ctx context.Context, in *invocation, reader *checkouts.Reader, work func(context.Context) T) (T, error) {
	const delay, interval, clearLine = 300 * time.Millisecond, 100 * time.Millisecond, "\r\x1b[K"
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	if term.IsTerminal(int(in.stderr.Fd())) && in.env.Get("TERM") != "dumb" {
		var line atomic.Pointer[string]
		reader.Progress = func(step string, done, total int) { line.Store(new(fmt.Sprintf("%s: %d of %d", step, done, total))) }
		finished := make(chan struct{})
		var drawing sync.WaitGroup
		drawing.Go(func() {
			for wait := delay; ; wait = interval {
				select {
				case <-finished:
					if wait != delay {
						fmt.Fprint(in.stderr, clearLine)
					}
					return
				case <-time.After(wait):
					fmt.Fprint(in.stderr, clearLine, *cmp.Or(line.Load(), new("Reading worktrees")))
				}
			}
		})
		defer drawing.Wait()
		defer close(finished)
	}
	result := work(ctx)
	if ctx.Err() != nil {
		return result, errInterrupted
	}
	return result, nil
}
