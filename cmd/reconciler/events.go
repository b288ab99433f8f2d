package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"reconciler/cmd/reconciler/internal/events"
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
	since := flags.String("since", "", "first replay the journal from this far back: a `TIME` such as 90m, 7d or today")
	follow := addFollowFlags(in, flags)
	return func(ctx context.Context, ids []string) error {
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		began := time.Now()
		stream := events.Stream{Env: in.env, Updates: f.updates, Fleet: follow.fleet}
		stream.Warn = func(text string) { fmt.Fprintln(in.stderr, "reconciler:", agent.Printable(text)) }
		if flags.Changed("since") {
			if stream.Since, err = parseSince(*since, began); err != nil {
				return err
			}
		}
		// A replay can have names that no agent has any longer.
		if !f.filter.IsZero() && !flags.Changed("since") && !follow.fleet {
			if _, _, err := f.snapshot(ctx); err != nil {
				return err
			}
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
		defer stop()
		exitAfterSignal(2*time.Second, os.Interrupt, syscall.SIGTERM)
		go func() {
			if awaitNoReader(in.stdout) {
				stop()
			}
		}()
		filter := events.NewTransitionFilter(f.filter, func() []agent.Agent { return f.pass(ctx, time.Now()).Agents })
		var failure error
		stream.Emit = func(t agent.Transition) {
			if failure == nil && filter.Match(t, t.Time.After(began.Add(-time.Minute))) {
				if failure = in.printJSON(t); failure != nil {
					stop()
				}
			}
		}
		if err := stream.Run(ctx); err != nil || errors.Is(failure, syscall.EPIPE) {
			return err
		}
		return failure
	}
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
