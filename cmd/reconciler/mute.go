package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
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
	selector := addActionFilters(in, flags)
	return func(ctx context.Context, ids []string) error {
		if flags.Changed("for") && (*off || *length <= 0) {
			return usagef("--for takes a length of time above 0, and does not go with --off")
		}
		selected, err := selector.selectAgents(ctx, ids)
		if err != nil {
			return err
		}
		everything := selected.filter.IsZero()
		if everything && *length == 0 {
			*length = time.Hour
		}
		var until time.Time
		howLong := "until `reconciler mute --off`"
		if *length > 0 {
			until, howLong = time.Now().Add(*length), "for "+table.Span(*length)
		}
		var done string
		switch {
		case everything && *off:
			done = "Alerts are on again for every agent.\n"
			err = cmp.Or(selected.do(ctx, app.Action{Verb: app.MuteAll}), selected.do(ctx, app.Action{Verb: app.Unmute}, selected.Agents...))
		case everything:
			done = "All alerts are muted " + howLong + ".\n"
			err = selected.do(ctx, app.Action{Verb: app.MuteAll, Until: until})
		case len(selected.Agents) == 0 && len(selected.Ended) > 0:
			err = fmt.Errorf("%s has ended; `reconciler seen` takes it off the list", selected.Ended[0].Label)
		case len(selected.Agents) == 0:
			err = app.ErrNoMatch
		case *off:
			done = unmuted(selected.Snapshot)
			err = selected.do(ctx, app.Action{Verb: app.Unmute}, selected.Agents...)
		default:
			done = "Muted " + table.Count(len(selected.Agents), "agent") + " " + howLong + ".\n"
			err = selected.do(ctx, app.Action{Verb: app.Mute, Until: until}, selected.Agents...)
		}
		if err != nil {
			return err
		}
		return in.print(done)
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
