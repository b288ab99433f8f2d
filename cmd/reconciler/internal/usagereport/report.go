// Package usagereport groups the index's responses into the rows of a report. It lays out nothing,
// so that the table, CSV, JSON and the web page show the same figures.
package usagereport

import (
	"encoding/json"
	"math"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/resources/prices"
)

// A Query says what a report covers.
type Query struct {
	By           []Key
	Since, Until time.Time // Until is left out; zero sets no limit
	Zone         *time.Location
	// Filter has the conditions of [reconcile.Filter.Places], which apply to each response.
	Filter reconcile.Filter
	// Agents, if set, gets the sessions that have usage in the period. It returns those to count, each with its agent.
	Agents func(sessions []usage.Scope) (map[SessionKey]agent.Agent, error)
	// Branches are for the sessions whose transcripts name none.
	Branches map[SessionKey]string
	// AnyLoss also reports history that was lost before Since.
	AnyLoss bool
	// Progress is as for [usage.Index.Update].
	Progress func(done, total int64)
}

// A SessionKey is a session, by its tool's own id.
type SessionKey struct{ Tool, ID string }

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
	// Repos lists the repositories with usage in the period, whatever the query's filter is.
	Repos []string `json:"-"`
	// Warnings are about the filter.
	Warnings []string `json:"-"`
}

// Measure says what the report's bars show. It is tokens if a row with no price would look idle.
func (r *Report) Measure() (name string, size func(Row) float64) {
	if r.Total.Unpriced > 0 || r.Total.Cost == 0 {
		return "tokens", func(row Row) float64 { return float64(row.AllTokens()) }
	}
	return "cost", func(row Row) float64 { return row.Cost }
}

// A Row is a group's totals.
type Row struct {
	Group
	usage.Totals
	// Incomplete is set on a total that leaves out what the report's errors name.
	Incomplete bool
}

// CostPartial reports whether the cost leaves anything out.
func (r Row) CostPartial() bool { return r.Incomplete || r.Totals.CostPartial() }

// Dollars returns the cost without the noise of adding floats.
func (r Row) Dollars() float64 { return math.Round(r.Cost*1e9) / 1e9 }

// AllTokens is the sum of the four kinds.
func (r Row) AllTokens() int64 { return r.Prompt() + r.Output }

type rowJSON struct {
	Group
	usage.Totals
	Cost    *float64 `json:"cost_usd,omitempty"`
	Partial bool     `json:"cost_partial,omitempty"`
}

// MarshalJSON leaves out a cost that is not known.
func (r Row) MarshalJSON() ([]byte, error) {
	var cost *float64
	if r.CostKnown() {
		cost = new(r.Dollars())
	}
	return json.Marshal(rowJSON{r.Group, r.Totals, cost, r.CostPartial()})
}

// UnmarshalJSON reads a row that another process made.
func (r *Row) UnmarshalJSON(data []byte) error {
	var read rowJSON
	err := json.Unmarshal(data, &read)
	*r = Row{read.Group, read.Totals, read.Partial}
	if read.Cost != nil {
		r.Cost = *read.Cost
	}
	return err
}

// RowsBy returns the rows of the same report grouped by only some of its keys.
func (r *Report) RowsBy(keys ...Key) []Row {
	rows, places := []Row{}, map[Group]int{}
	for _, row := range r.Rows {
		group := row.only(keys)
		if _, ok := places[group]; !ok {
			places[group], rows = len(rows), append(rows, Row{Group: group})
		}
		sum := &rows[places[group]]
		sum.Add(row.Totals)
		sum.Incomplete = sum.Incomplete || row.Incomplete
	}
	sortRows(rows, keys)
	return rows
}
