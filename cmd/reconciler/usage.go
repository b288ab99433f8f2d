package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
)

func usageCommand() command {
	return command{
		name:    "usage",
		summary: "Add up tokens and their cost, from the agents' own files",
		about: "Needs no hooks and no daemon. Cost is at API prices, whatever your plan charges. " +
			"An index keeps the totals after an agent deletes its transcripts.",
		examples: `reconciler usage
reconciler usage --since today --by repo,branch
reconciler usage --since 2026-01-01 --by month,model --csv`,
		setup: setupUsage,
	}
}

type usageFlags struct {
	by           []string
	since, until string
	selector     *selector
}

func setupUsage(in *invocation, flags *pflag.FlagSet) runner {
	f := usageFlags{selector: &selector{in: in, flags: flags}}
	flags.StringSliceVar(&f.by, "by", []string{"day"}, "group by each `KEY`: "+usageKeys())
	flags.StringVar(&f.since, "since", "", "start at `TIME`, such as today, 7d or 2026-01-02; 30 days ago unless --until is given")
	flags.StringVar(&f.until, "until", "", "end at `TIME`; a day is included")
	flags.StringSliceVar(&f.selector.criteria.Tools, "tool", nil, "only this `TOOL`")
	flags.StringSliceVar(&f.selector.criteria.Repos, "repo", nil, "only this repository: `OWNER/NAME`, NAME or OWNER/*")
	asJSON := flags.Bool("json", false, "print JSON")
	asCSV := flags.Bool("csv", false, "print CSV, for a spreadsheet")
	update := flags.Bool("update", false, "only bring the index up to date")
	updatePrices := flags.Bool("update-prices", false, "only download the current prices")
	return func(ctx context.Context, _ []string) error {
		if given := slices.DeleteFunc([]bool{*asJSON, *asCSV, *update, *updatePrices}, func(set bool) bool { return !set }); len(given) > 1 {
			return usagef("give only one of --json, --csv, --update and --update-prices")
		}
		now := time.Now().Truncate(time.Second)
		query, err := f.query(ctx, now)
		if err != nil {
			return err
		}
		cfg, err := in.config()
		if err != nil {
			return err
		}
		if *updatePrices {
			credit, err := usage.UpdatePrices(ctx, cfg, now)
			if err != nil {
				return err
			}
			return in.print(fmt.Sprintf("Prices are now those of %s on %s.\n", credit.Source, credit.Date))
		}
		debug.SetGCPercent(50) // Little is allocated, so this costs next to no time.
		if *update {
			return updateUsage(ctx, in, cfg)
		}
		query.Progress = in.readingProgress()
		report, err := usagereport.Load(ctx, cfg, usage.Open, query)
		if err != nil {
			return err
		}
		for _, pattern := range query.Repos {
			if hint := app.SuggestRepo(pattern, report.Repos); hint != "" {
				in.warn(fmt.Sprintf("--repo: no usage is on record for %q%s", pattern, hint))
			}
		}
		switch {
		case *asJSON:
			return in.printJSON(report)
		case *asCSV:
			in.warnOf(report.Errors)
			if models := report.UnpricedModels; len(models) > 0 {
				fmt.Fprintln(in.stderr, "reconciler: no price for", agent.Printable(strings.Join(models, ", ")))
			}
			return table.UsageCSV(in.stdout, report)
		}
		return in.print(in.screen().Usage(report, now))
	}
}

func usageKeys() string {
	var names []string
	for _, key := range usagereport.Keys() {
		names = append(names, string(key))
	}
	return strings.Join(names, ", ")
}

func (f *usageFlags) query(ctx context.Context, now time.Time) (q usagereport.Query, err error) {
	_, selecting, err := f.selector.open(ctx, nil)
	if err != nil {
		return q, err
	}
	counted := observers.UsageFormats(&config.Config{}).Counted()
	q = usagereport.Query{Zone: now.Location(), Tools: selecting.Filter.Tools, Repos: selecting.Filter.Repos}
	for _, tool := range q.Tools {
		if !slices.Contains(counted, tool) {
			return q, usagef("--tool: no usage can be read for %q, only for %s", tool, strings.Join(counted, ", "))
		}
	}
	if len(f.by) == 0 {
		return q, usagef("--by has an empty value")
	}
	for _, name := range f.by {
		key := usagereport.Key(strings.TrimSpace(name))
		if !slices.Contains(usagereport.Keys(), key) {
			return q, usagef("--by: %q is not one of %s", name, usageKeys())
		}
		if !slices.Contains(q.By, key) {
			q.By = append(q.By, key)
		}
	}
	if f.selector.flags.Changed("until") {
		if q.Until, err = app.ParseUntil(f.until, now); err != nil {
			return q, err
		}
	} else {
		q.Since = usagereport.DefaultSince(now)
	}
	if f.selector.flags.Changed("since") {
		if q.Since, err = app.ParseSince(f.since, now); err != nil {
			return q, err
		}
	}
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return q, usagef("--since %s is not before --until %s", f.since, f.until)
	}
	return q, nil
}

func updateUsage(ctx context.Context, in *invocation, cfg *config.Config) error {
	index, err := usage.Open(ctx, usage.IndexPath(cfg.Env))
	if err != nil {
		return err
	}
	defer index.Close()
	problems, err := index.Update(ctx, cfg, observers.UsageFormats(cfg), in.readingProgress())
	in.warnOf(problems)
	return err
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
