package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
)

func usageCommand() command {
	return command{
		name:    "usage",
		args:    "[ID...]",
		summary: "Add up tokens and their cost, from the agents' own files",
		about: "Needs no hooks and no daemon. Cost is at API prices, whatever your plan charges. " +
			"An index keeps the totals after an agent deletes its transcripts.\n" +
			"--csv has no total, and puts an apostrophe before a name that a spreadsheet would take for a formula or a number.",
		examples: `reconciler usage
reconciler usage --since week --by repo,branch
reconciler usage --since 2026-01-01 --by month,model --csv`,
		setup: setupUsage,
	}
}

func setupUsage(in *invocation, flags *pflag.FlagSet) runner {
	by := flags.StringSlice("by", []string{"day"}, "group by each `KEY`: "+usagereport.KeyNames())
	flags.String("since", "", sinceUsage+"; 30 days ago unless --until is given")
	flags.String("until", "", untilUsage)
	selector := addPlaceFilters(in, flags)
	asJSON := flags.Bool("json", false, "print JSON")
	asCSV := flags.Bool("csv", false, "print CSV, for a spreadsheet")
	update := flags.Bool("update", false, "only bring the index up to date")
	updatePrices := flags.Bool("update-prices", false, "only download the current prices")
	return func(ctx context.Context, words []string) error {
		modes := slices.DeleteFunc([]bool{*asJSON, *asCSV, *update, *updatePrices}, func(on bool) bool { return !on })
		if len(modes) > 1 {
			return usagef("give only one of --json, --csv, --update and --update-prices")
		}
		backend, q, err := selector.open(ctx, words)
		if err != nil {
			return err
		}
		now := time.Now().Truncate(time.Second)
		switch {
		case *updatePrices:
			credit, err := usage.UpdatePrices(ctx, backend.Config, now)
			if err != nil {
				return err
			}
			return in.print(fmt.Sprintf("Prices are now those of %s on %s.\n", credit.Source, credit.Date))
		case *update:
			problems, err := backend.UpdateUsage(ctx, in.readingProgress())
			in.warnOf(problems)
			return err
		}
		request := app.UsageRequest{Filter: q.Filter, By: *by, Since: given(flags, "since"), Until: given(flags, "until"), Progress: in.readingProgress()}
		report, err := backend.Usage(ctx, request, now)
		if err != nil {
			return err
		}
		in.warnOfEach(report.Warnings)
		switch {
		case *asJSON:
			return in.printJSON(report)
		case *asCSV:
			in.warnOf(report.Errors)
			if models := report.UnpricedModels; len(models) > 0 {
				in.warn("no price for " + strings.Join(models, ", "))
			}
			return table.UsageCSV(in.stdout, report)
		}
		return in.print(in.screen().Usage(report, now))
	}
}

func (in *invocation) warnOf(problems []reconcile.SourceError) {
	for _, problem := range problems {
		fmt.Fprintf(in.stderr, "reconciler: %s: %s\n", problem.Source, agent.Printable(problem.Error))
	}
}

// readingProgress shows a line on a terminal once reading has taken a while, and clears it at the end.
func (in *invocation) readingProgress() func(done, total int64) {
	if !term.IsTerminal(int(in.stderr.Fd())) {
		return nil
	}
	const every = 200 * time.Millisecond
	last, width := time.Now(), 0
	return func(done, total int64) {
		switch {
		case done == total && width > 0:
			fmt.Fprintf(in.stderr, "\r%*s\r", width, "")
		case done < total && time.Since(last) >= every:
			last = time.Now()
			width, _ = fmt.Fprintf(in.stderr, "\rReading transcripts: %d%% of %d MB", done*100/total, total/1e6)
		}
	}
}
