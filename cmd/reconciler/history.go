package main

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
)

func historyCommand() command {
	return command{
		name:    "history",
		args:    "[ID...]",
		summary: "Show how long each agent worked, and waited for you",
		about:   "Reads the journal that the daemon keeps. Time while the daemon was down, or the machine asleep, counts as nothing.\nA word that matches two agents equally selects both, as it does in a replay of events.",
		examples: `reconciler history
reconciler history --since week --repo 'acme/*'
reconciler history --json`,
		setup: setupHistory,
	}
}

func setupHistory(in *invocation, flags *pflag.FlagSet) runner {
	flags.String("since", "24h", sinceUsage)
	flags.String("until", "", untilUsage)
	asJSON := flags.Bool("json", false, "print JSON")
	selector := addFilters(in, flags)
	_ = flags.MarkHidden("pid") // it exists
	return func(ctx context.Context, words []string) error {
		backend, q, err := selector.open(ctx, words)
		if err != nil {
			return err
		}
		period, err := app.HistoryPeriod(given(flags, "since"), given(flags, "until"), time.Now())
		if err != nil {
			return err
		}
		report, err := backend.History(ctx, q.Filter, period)
		if err != nil {
			return err
		}
		in.warnOfEach(report.Warnings)
		if report.Failure != "" {
			in.warn("the latest history is missing: " + report.Failure)
		}
		if *asJSON {
			return in.printJSON(report)
		}
		text := in.screen().History(report.Report, time.Local)
		for _, note := range report.Notes {
			text += note + "\n"
		}
		if report.Skipped > 0 {
			text += "Left out: " + table.Count(report.Skipped, "line") + " of the journal that could not be read.\n"
		}
		return in.print(text)
	}
}
