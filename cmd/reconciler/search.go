package main

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/transcript"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/search"
)

// recentSessions is how many sessions a terminal gets when nothing is sought.
const recentSessions = 20

func searchCommand() command {
	return command{
		name:    "search",
		args:    "[TEXT]",
		summary: "Find the sessions that mention something, or changed a file",
		about: `It reads every tool's own files, newest first, and keeps no index. TEXT matches prompts, replies and
what tools were called with, in any case. It does not match what tools printed. Each session shows its last five matching lines. With no TEXT it lists recent sessions.`,
		examples: `reconciler search "password hash"
reconciler search --file auth.py --since 7d
reconciler search --repo app --json`,
		setup: setupSearch,
	}
}

func setupSearch(in *invocation, flags *pflag.FlagSet) runner {
	file := flags.String("file", "", "only sessions that changed `PATH`, or a file whose path ends in it")
	since := flags.String("since", "", sinceUsage)
	until := flags.String("until", "", untilUsage)
	limit := flags.Int("limit", 0, "stop after `N` sessions; with no TEXT a terminal gets 20, and 0 is all")
	asJSON := flags.Bool("json", false, "print JSON")
	selector := addFilters(in, flags)
	return func(ctx context.Context, words []string) error {
		backend, selection, err := selector.open(ctx, nil)
		if err != nil {
			return err
		}
		text := strings.Join(words, " ")
		switch {
		case len(words) > 0 && strings.TrimSpace(text) == "", flags.Changed("file") && *file == "":
			return usagef("what to search for is empty")
		case *limit < 0:
			return usagef("--limit cannot be negative")
		}
		q, err := backend.CheckSearch(text, *file)
		if err == nil && flags.Changed("since") {
			q.Since, err = app.ParseSince(*since, time.Now())
		}
		if err == nil && flags.Changed("until") {
			q.Until, err = app.ParseUntil(*until, time.Now())
		}
		switch {
		case err != nil:
			return err
		case !q.Until.IsZero() && !q.Since.Before(q.Until):
			return usagef("--since %s is not before --until %s", *since, *until)
		case q == search.Query{} && !flags.Changed("limit") && !*asJSON && in.screen().Width > 0:
			*limit = recentSessions
		}
		if *asJSON {
			return in.printJSON(searchReport(backend.Search(ctx, selection.Filter, q), *limit))
		}
		return printFound(in, backend.Search(ctx, selection.Filter, q), text, *limit)
	}
}

type searchResults = iter.Seq2[app.Found, *reconcile.SourceError]

// searchJSON is `search --json`, a public contract.
type searchJSON struct {
	Version  int                     `json:"version"`
	Errors   []reconcile.SourceError `json:"errors"`
	Sessions []app.Found             `json:"sessions"`
}

func searchReport(results searchResults, limit int) searchJSON {
	report := searchJSON{1, []reconcile.SourceError{}, []app.Found{}}
	for found, failure := range results {
		if failure != nil {
			report.Errors = append(report.Errors, *failure)
			continue
		}
		report.Sessions = append(report.Sessions, found)
		if len(report.Sessions) == limit {
			break
		}
	}
	// A file that was restored with an old time is found late.
	slices.SortStableFunc(report.Sessions, func(a, b app.Found) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return report
}

func printFound(in *invocation, results searchResults, text string, limit int) error {
	screen, count := in.screen(), 0
	for found, failure := range results {
		if failure != nil {
			in.warn("not searched: " + failure.Error)
			continue
		}
		if count == limit && limit > 0 {
			in.warn("there are more sessions; --limit 0 lists them all")
			break
		}
		lines := transcript.Found(&found, text, screen.Width)
		if count > 0 && len(lines) > 1 {
			lines = slices.Insert(lines, 0, nil)
		}
		if err := in.print(transcript.Paint(screen, lines)); err != nil {
			return err
		}
		count++
	}
	if count == 0 {
		return in.print("No session matches.\n")
	}
	return nil
}
