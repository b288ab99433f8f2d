package usagereport

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/records"
)

// The sources of errors that are not a tool's.
const (
	// IndexSource means that the index cannot be used, so that nothing new is kept.
	IndexSource = "index"
	// HistorySource means that the index has lost some of what it held.
	HistorySource = "history"
	PricesSource  = "prices"
)

// An Opener is [usage.Open] or [usage.OpenCopy].
type Opener func(ctx context.Context, path string) (*usage.Index, error)

// Load brings the index up to date, and builds a report from it. If the index cannot be used, the
// report covers the files that exist now, and its errors say so.
func Load(ctx context.Context, cfg *config.Config, open Opener, q Query) (*Report, error) {
	load := func(index *usage.Index, err error) (*Report, error) {
		if err != nil {
			return nil, err
		}
		defer index.Close()
		problems, err := index.Update(ctx, cfg, observers.UsageFormats(cfg), q.Progress)
		if err != nil {
			return nil, err
		}
		return build(ctx, index, cfg, q, problems)
	}
	path := usage.IndexPath(cfg.Env)
	report, indexErr := load(open(ctx, path))
	_, selecting := errors.AsType[selectionError](indexErr)
	if indexErr == nil || selecting || ctx.Err() != nil {
		return report, indexErr
	}
	report, err := load(usage.OpenInMemory(ctx))
	if err == nil {
		cause := strings.TrimPrefix(indexErr.Error(), path+": ")
		report.lacks(IndexSource, fmt.Sprintf("%s: %s; only the transcripts that still exist are counted, and nothing new is kept", path, cause))
	}
	return report, err
}

func build(ctx context.Context, index *usage.Index, cfg *config.Config, q Query, problems []reconcile.SourceError) (*Report, error) {
	g := newGrouper(ctx, cfg, q)
	if q.Agents != nil {
		sessions, err := sessionsOf(index, g.allow, q)
		if err != nil {
			return nil, err
		}
		g.agents, err = q.Agents(sessions)
		if err != nil {
			return nil, selectionError{err}
		}
	}
	if err := index.Responses(q.Since, q.Until, g.add); err != nil {
		return nil, err
	}
	quotas, err := index.Quotas()
	if err != nil {
		return nil, err
	}
	quotas = agent.WithQuotas(quotas, records.OpenQuotas(cfg.Env.StateDir()).All()...)
	table, pricesErr := g.prices.Newest()
	report := &Report{
		Version: 1, By: q.By, Since: q.Since, Until: q.Until, Prices: table.Credit, Errors: append([]reconcile.SourceError{}, problems...),
		UnpricedModels: append([]string{}, slices.Sorted(maps.Keys(g.unpriced))...),
		Rows:           g.rows(),
		Repos:          slices.Sorted(maps.Keys(g.repos)),
		Quotas:         slices.DeleteFunc(quotas, func(quota usage.Quota) bool { return !q.admitsTool(quota.Tool) }),
	}
	for _, row := range report.Rows {
		report.Total.Add(row.Totals)
	}
	report.Total.Incomplete = slices.ContainsFunc(problems, func(p reconcile.SourceError) bool { return q.admitsTool(p.Source) })
	for _, log := range slices.Sorted(maps.Keys(g.unread)) {
		report.lacks(g.unread[log], log+" has replies whose token counts are missing or cannot be read")
	}
	if lost := index.Lost(); lost.Responses > 0 && (q.AnyLoss || !q.Since.After(lost.Until)) {
		report.lacks(HistorySource, fmt.Sprintf("%s has lost %d responses from %s or earlier, and their transcripts are gone",
			usage.IndexPath(cfg.Env), lost.Responses, lost.Until.In(q.Zone).Format(time.DateOnly)))
	}
	if pricesErr != nil {
		report.Errors = append(report.Errors, reconcile.SourceError{Source: PricesSource, Error: pricesErr.Error() + "; `reconciler usage --update-prices` replaces it"})
	}
	return report, nil
}

// A selectionError is from [Query.Agents], and no fault of the index.
type selectionError struct{ error }

func (e selectionError) Unwrap() error { return e.error }

// sessionsOf returns each session with usage in the period, as it was at its last response.
func sessionsOf(index *usage.Index, allow reconcile.Allow, q Query) (sessions []usage.Scope, err error) {
	last := map[SessionKey]usage.Response{}
	err = index.Responses(q.Since, q.Until, func(r *usage.Response) {
		if key := (SessionKey{r.Tool, r.Session}); r.UnixMilli > last[key].UnixMilli {
			last[key] = *r
		}
	})
	for _, r := range last {
		if allow.Admits(r.Dir, r.Repo) {
			sessions = append(sessions, *r.Scope)
		}
	}
	return sessions, err
}

// lacks notes something that the total leaves out.
func (r *Report) lacks(source, text string) {
	r.Errors, r.Total.Incomplete = append(r.Errors, reconcile.SourceError{Source: source, Error: text}), true
}

func (q Query) admitsTool(tool string) bool {
	return len(q.Filter.Tools) == 0 || slices.Contains(q.Filter.Tools, tool)
}
