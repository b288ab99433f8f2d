package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/follow/history"
)

func historyCommand() command {
	return command{
		name:    "history",
		args:    "[ID...]",
		summary: "Show how long each agent worked, and waited for you",
		about:   "Reads the journal that the daemon keeps. Time while the daemon was down, or the machine asleep, counts as nothing.",
		examples: `reconciler history
reconciler history --since 7d --repo 'acme/*'
reconciler history --json`,
		setup: setupHistory,
	}
}

func setupHistory(in *invocation, flags *pflag.FlagSet) runner {
	sinceFlag := flags.String("since", "24h", "go back this far: a `TIME` such as 90m, 7d or today")
	asJSON := flags.Bool("json", false, "print JSON")
	filters := addFilterFlags(flags)
	_ = flags.MarkHidden("pid") // it exists
	return func(ctx context.Context, ids []string) error {
		cfg, err := in.config()
		if err != nil {
			return err
		}
		filter, err := filters.filter(ctx, newPass(cfg).Worktrees, ids)
		if err != nil {
			return err
		}
		if len(filter.PIDs) > 0 {
			return usagef("--pid: the journal keeps no process ids")
		}
		now := agent.Stamp(time.Now())
		since, err := parseSince(*sinceFlag, now)
		if err != nil {
			return err
		}
		beat := heartbeat.Last(in.env)
		presence := heartbeat.Find(in.env)
		recording, failure := presence.Recording(now), presence.Failure(now)
		if recording {
			beat.LastPass = now
		}
		period := history.Period{Start: agent.Stamp(since), End: now}
		// The journal has a name only from the agent's next change of state.
		names, err := inbox.Open(in.env.StateDir()).Names()
		if err != nil {
			in.warn(err.Error())
		}
		var all []agent.Agent
		report, err := history.Open(in.env.StateDir()).Report(period, beat.Recorded(), func(line history.Timeline) bool {
			line.Name = cmp.Or(names[line.ID], line.Name)
			last := agent.Agent{ID: line.ID, Tool: line.Tool, Details: agent.Details{Name: line.Name}, Status: line.Spans[len(line.Spans)-1].Status, Worktree: line.Worktree}
			all = append(all, last)
			return len(filter.Select([]agent.Agent{last})) > 0
		})
		if err != nil {
			return err
		}
		for i, line := range report.Agents {
			report.Agents[i].Name = cmp.Or(names[line.ID], line.Name)
		}
		if err := filter.CheckNames(all); err != nil {
			return badSelection(err)
		}
		for _, text := range typos(cfg, filter, all) {
			in.warn(text)
		}
		if failure != "" {
			fmt.Fprintln(in.stderr, "reconciler: the latest history is missing:", agent.Printable(failure))
		}
		if *asJSON {
			return in.printJSON(report)
		}
		text := in.screen().History(report, time.Local)
		switch {
		case !cfg.History.Enabled:
			text += "History is turned off in the config.\n"
		case !recording && failure == "":
			text += "No daemon is recording; `reconciler service install` starts one.\n"
		}
		if report.Skipped > 0 {
			text += "Left out: " + table.Count(report.Skipped, "line") + " of the journal that could not be read.\n"
		}
		return in.print(text)
	}
}
