package main

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
)

func muteCommand() command {
	return command{
		name:    "mute",
		args:    "[ID...]",
		summary: "Stop alerts for a time, or for some agents",
		about: `With no id or filter it mutes every alert, for an hour unless --for is given. An agent stays muted
until --off, unless --for is given. Lists and status do not change.`,
		examples: `reconciler mute --for 30m
reconciler mute login-bug
reconciler mute --off`,
		setup: setupMute,
	}
}

func setupMute(in *invocation, flags *pflag.FlagSet) runner {
	length := durationFlag(flags, "for", 0, "mute for this `DURATION`, such as 30m or 1d")
	off := flags.Bool("off", false, "alert again; with no id or filter, for every agent")
	follow := &followFlags{in: in, filters: addFilterFlags(flags)}
	return func(ctx context.Context, ids []string) error {
		if flags.Changed("for") && (*off || *length <= 0) {
			return usagef("--for takes a length of time above 0, and does not go with --off")
		}
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		snapshot, _, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		everything := f.filter.IsZero()
		if everything && *length == 0 {
			*length = time.Hour
		}
		var until time.Time
		howLong := "until `reconciler mute --off`"
		if *length > 0 {
			until, howLong = time.Now().Add(*length), "for "+table.Span(*length)
		}
		switch {
		case everything && *off:
			if err := f.inbox.MuteAll(time.Time{}); err != nil {
				return err
			}
			if err := f.inbox.Unmute(snapshot.Agents...); err != nil {
				return err
			}
			return in.print("No alert is muted.\n")
		case everything:
			if err := f.inbox.MuteAll(until); err != nil {
				return err
			}
			return in.print("All alerts are muted " + howLong + ".\n")
		case len(snapshot.Agents) == 0:
			return errNoMatch
		case *off:
			if err := f.inbox.Unmute(snapshot.Agents...); err != nil {
				return err
			}
			return in.print(unmuted(snapshot))
		}
		if err := f.inbox.Mute(until, snapshot.Agents...); err != nil {
			return err
		}
		return in.print("Muted " + table.Count(len(snapshot.Agents), "agent") + " " + howLong + ".\n")
	}
}

// unmuted also says when the agents stay quiet because every alert is muted.
func unmuted(snapshot reconcile.Snapshot) string {
	text := "Unmuted " + table.Count(len(snapshot.Agents), "agent")
	if snapshot.MutedUntil.IsZero() {
		return text + ".\n"
	}
	left := table.Span(snapshot.MutedUntil.Sub(snapshot.ObservedAt))
	return text + ", but all alerts are muted for another " + left + "; `reconciler mute --off` ends that.\n"
}
