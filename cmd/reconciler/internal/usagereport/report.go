// Package usagereport groups the index's responses into the rows of a report. It lays out nothing,
// so that the table, CSV, JSON and the web page show the same figures.
package usagereport

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/records"
	"reconciler/resources/prices"
)

// A Query says what a report covers.
type Query struct {
	By           []Key
	Since, Until time.Time // Until is left out; zero sets no limit
	Zone         *time.Location
	Tools        []string // empty for all
	Repos        []string // as in reconcile.Filter; empty for all
}

// DefaultSince returns the start of the last 30 days, today included.
func DefaultSince(now time.Time) time.Time {
	return time.Date(now.Year(), now.Month(), now.Day()-29, 0, 0, 0, 0, now.Location())
}

// A Report is the output of `usage --json`.
type Report struct {
	Version        int                     `json:"version"`
	By             []Key                   `json:"by"`
	Since          time.Time               `json:"since,omitzero"`
	Until          time.Time               `json:"until,omitzero"`
	Prices         prices.Credit           `json:"prices"`
	Errors         []reconcile.SourceError `json:"errors"`
	UnpricedModels []string                `json:"unpriced_models"`
	Total          Row                     `json:"total"`
	Rows           []Row                   `json:"rows"`
	Quotas         []usage.Quota           `json:"quotas"`
	// Repos lists the repositories with usage in the period, whatever the query's Tools and Repos are.
	Repos []string `json:"-"`
}

// A Row is a group's totals.
type Row struct {
	Group
	usage.Totals
}

// Dollars returns the cost without the noise of adding floats.
func (r Row) Dollars() float64 { return math.Round(r.Cost*1e9) / 1e9 }

// AllTokens is the sum of the four kinds.
func (r Row) AllTokens() int64 { return r.Prompt() + r.Output }

// MarshalJSON leaves out a cost that is not known.
func (r Row) MarshalJSON() ([]byte, error) {
	var cost *float64
	if r.CostKnown() {
		cost = new(r.Dollars())
	}
	return json.Marshal(struct {
		Group
		usage.Totals
		Cost    *float64 `json:"cost_usd,omitempty"`
		Partial bool     `json:"cost_partial,omitempty"`
	}{r.Group, r.Totals, cost, r.CostPartial()})
}

// Load brings the index up to date, and builds a report from it. If the index cannot be used, the
// report covers the files that exist now, and its errors say so. progress is as for usage.Index.Update.
func Load(ctx context.Context, cfg *config.Config, q Query, progress func(done, total int64)) (*Report, error) {
	load := func(index *usage.Index, err error) (*Report, error) {
		if err != nil {
			return nil, err
		}
		defer index.Close()
		problems, err := index.Update(ctx, cfg, observers.UsageFormats(cfg), progress)
		if err != nil {
			return nil, err
		}
		report, err := Build(index, cfg, q)
		if err == nil {
			report.Errors = append(report.Errors, problems...)
		}
		return report, err
	}
	report, indexErr := load(usage.Open(ctx, usage.IndexPath(cfg.Env)))
	if indexErr == nil || ctx.Err() != nil {
		return report, indexErr
	}
	report, err := load(usage.OpenInMemory(ctx))
	if err == nil {
		report.Errors = append(report.Errors, reconcile.SourceError{Source: "index", Error: indexErr.Error() + "; only the transcripts that still exist are counted"})
	}
	return report, err
}

// Build makes a report from the index as it is.
func Build(index *usage.Index, cfg *config.Config, q Query) (*Report, error) {
	g := newGrouper(cfg, q)
	if err := index.Responses(q.Since, q.Until, g.add); err != nil {
		return nil, err
	}
	quotas, err := index.Quotas()
	quotas = agent.WithQuotas(quotas, records.OpenQuotas(cfg.Env.StateDir()).All()...)
	if err != nil {
		return nil, err
	}
	table, pricesErr := g.prices.Newest()
	report := &Report{
		Version: 1, By: q.By, Since: q.Since, Until: q.Until, Prices: table.Credit, Errors: []reconcile.SourceError{},
		UnpricedModels: append([]string{}, slices.Sorted(maps.Keys(g.unpriced))...),
		Rows:           g.rows(),
		Repos:          slices.Sorted(maps.Keys(g.repos)),
		Quotas:         slices.DeleteFunc(quotas, func(quota usage.Quota) bool { return !q.admitsTool(quota.Tool) }),
	}
	if pricesErr != nil {
		report.Errors = append(report.Errors, reconcile.SourceError{Source: "prices", Error: pricesErr.Error() + "; `reconciler usage --update-prices` replaces it"})
	}
	for _, row := range report.Rows {
		report.Total.Add(row.Totals)
	}
	return report, nil
}

func (q Query) admitsTool(tool string) bool {
	return len(q.Tools) == 0 || slices.Contains(q.Tools, tool)
}
