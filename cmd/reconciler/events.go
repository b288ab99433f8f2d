package main

import (
	"context"
	"errors"
	"iter"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/events"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func eventsCommand() command {
	return command{
		name:    "events",
		args:    "[ID...]",
		summary: "Print each change of state as a line of JSON",
		about:   "It needs no daemon, but --since replays only what the daemon recorded. --state selects by the state that is entered.",
		examples: `reconciler events
reconciler events --since 1h --state needs_input`,
		setup: setupEvents,
	}
}

func setupEvents(in *invocation, flags *pflag.FlagSet) runner {
	flags.String("since", "", "first replay the journal from this far back: a `TIME` such as 90m, 7d or today")
	flags.String("until", "", untilUsage)
	selector := addViewFlags(in, flags)
	return func(ctx context.Context, ids []string) error {
		backend, q, err := selector.open(ctx, ids)
		if err != nil {
			return err
		}
		began := time.Now()
		period, err := app.ParsePeriod(given(flags, "since"), given(flags, "until"), began)
		if err != nil {
			return err
		}
		ends := flags.Changed("until")
		if ends && !flags.Changed("since") && !period.End.After(began) {
			return usagef("--until is in the past, so give --since too")
		}
		stream := events.Stream{Env: in.env, Since: period.Start, Fleet: q.Fleet, Warn: in.warn}
		stream.Updates = func(ctx context.Context) iter.Seq[reconcile.Update] { return backend.Updates(ctx, q) }
		// A replay can have names that no agent has any longer.
		if !q.Filter.IsZero() && !flags.Changed("since") && !q.Fleet {
			selected, err := backend.Select(ctx, q)
			if err != nil {
				return err
			}
			in.warnOfEach(selected.Warnings)
		}
		filter := events.NewTransitionFilter(q.Filter, func() []agent.Agent { return backend.Snapshot(ctx, q).Rows() })
		var until time.Time
		if ends {
			until = period.End
		}
		return printEvents(ctx, in, &stream, filter, until)
	}
}

// printEvents runs a stream until a signal, until its reader leaves, or until a time that is not zero.
func printEvents(ctx context.Context, in *invocation, stream *events.Stream, filter *events.TransitionFilter, until time.Time) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	exitAfterSignal(2*time.Second, os.Interrupt, syscall.SIGTERM)
	go func() {
		if awaitNoReader(in.stdout) {
			stop()
		}
	}()
	began := time.Now()
	var failure error
	stream.Emit = func(t agent.Transition) {
		if !until.IsZero() && !t.Time.Before(until) {
			return
		}
		if failure == nil && filter.Match(t, t.Time.After(began.Add(-time.Minute))) {
			if failure = in.printJSON(t); failure != nil {
				stop()
			}
		}
	}
	if !until.IsZero() {
		defer time.AfterFunc(time.Until(until), stop).Stop()
	}
	if err := stream.Run(ctx); err != nil || errors.Is(failure, syscall.EPIPE) {
		return err
	}
	return failure
}

// awaitNoReader lets `events | head -1` end at once, rather than at the next transition.
func awaitNoReader(out *os.File) bool {
	fds := []unix.PollFd{{Fd: int32(out.Fd())}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}
