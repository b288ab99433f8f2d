package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// pageUsage is a report of `usage`, in the words of its table.
type pageUsage struct {
	Command string `json:"command"`
	// Measure is "cost" or "tokens".
	Measure string  `json:"measure"`
	Total   spend   `json:"total"`
	Rows    []spend `json:"rows"`
	// Days has every day of the period, with or without usage.
	Days           []spend                 `json:"days"`
	UnpricedModels []string                `json:"unpriced_models"`
	Quotas         []pageQuota             `json:"quotas"`
	Errors         []reconcile.SourceError `json:"errors"`
}

// spend is one row.
type spend struct {
	Name string `json:"name"`
	// Detail is a branch's repository, or a session's short id.
	Detail     string   `json:"detail,omitempty"`
	ID         agent.ID `json:"id,omitempty"`
	Cost       string   `json:"cost"`
	Tokens     string   `json:"tokens"`
	Requests   string   `json:"requests"`
	Input      string   `json:"input"`
	Output     string   `json:"output"`
	CacheRead  string   `json:"cache_read"`
	CacheWrite string   `json:"cache_write"`
	// Size is that of its bar, in the report's measure.
	Size float64 `json:"size"`
}

type pageQuota struct {
	Text    string  `json:"text"`
	Percent float64 `json:"percent"`
}

func (s *Server) usage(r *http.Request) (any, error) {
	now := time.Now()
	period, err := chosenPeriod(r, "30days", now)
	if err != nil {
		return nil, err
	}
	grouping, err := chosen(r, "by", "day", app.Groupings(), func(g app.Grouping) string { return g.Name })
	if err != nil {
		return nil, err
	}
	s.reports.Lock()
	defer s.reports.Unlock()
	backend := s.backend.Load()
	// One report gives both the chart and the rows, so that they add up to the same total.
	report, err := backend.UsageInChild(r.Context(), backend.Query.Filter, period, append([]usagereport.Key{usagereport.Day}, grouping.By...))
	if err != nil {
		return nil, err
	}
	shown := pageUsage{
		Command: backend.commandLine(slices.Concat([]string{"usage"}, period.Flags(), []string{"--by", usagereport.Flag(grouping.By)})...),
		Total:   spendOf(report, "Total", report.Total), Rows: []spend{}, Days: everyDay(report, now), Quotas: []pageQuota{},
		UnpricedModels: report.UnpricedModels, Errors: report.Errors,
	}
	shown.Measure, _ = report.Measure()
	screen := backend.screen()
	rows := report.RowsBy(grouping.By...)
	if len(grouping.By) > 1 { // the table keeps equal names together, but a list with bars reads best by cost alone
		slices.SortStableFunc(rows, func(a, b usagereport.Row) int { return cmp.Compare(b.Dollars(), a.Dollars()) })
	}
	for _, row := range rows {
		shown.Rows = append(shown.Rows, namedSpend(screen, report, row, grouping))
	}
	for _, quota := range report.Quotas {
		if quota.Current(now) {
			shown.Quotas = append(shown.Quotas, pageQuota{agent.Printable(table.QuotaText(quota, now)), quota.UsedPercent})
		}
	}
	return shown, nil
}

func spendOf(report *usagereport.Report, name string, row usagereport.Row) spend {
	_, size := report.Measure()
	return spend{
		Name: name, Cost: view.UsageCost(row), Tokens: view.Tokens(row.AllTokens()), Requests: strconv.FormatInt(row.Requests, 10),
		Input: view.Tokens(row.Input), Output: view.Tokens(row.Output), CacheRead: view.Tokens(row.CacheRead), CacheWrite: view.Tokens(row.CacheWrite),
		Size: size(row),
	}
}

func namedSpend(screen table.Screen, report *usagereport.Report, row usagereport.Row, grouping app.Grouping) spend {
	key := grouping.By[0]
	shown := spendOf(report, cmp.Or(screen.Path(row.Value(key)), "(no "+strings.ToLower(grouping.Title)+")"), row)
	if key == usagereport.Session {
		shown.Name, shown.Detail, shown.ID = agent.Printable(row.Label), row.ID.Short(), row.ID
	} else if len(grouping.By) > 1 {
		shown.Detail = screen.Path(row.Value(grouping.By[1]))
	}
	return shown
}

func everyDay(report *usagereport.Report, now time.Time) (days []spend) {
	rows := map[string]usagereport.Row{}
	for _, row := range report.RowsBy(usagereport.Day) {
		rows[row.Day] = row
	}
	first, last := report.Since.In(now.Location()), now
	if !report.Until.IsZero() {
		last = report.Until.Add(-time.Second).In(now.Location())
	}
	for n := 0; ; n++ {
		day := time.Date(first.Year(), first.Month(), first.Day()+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		days = append(days, spendOf(report, day, rows[day]))
		if day >= last.Format(time.DateOnly) {
			return days
		}
	}
}
