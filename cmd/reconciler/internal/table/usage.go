package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// Usage lays out a report, with a bar for each row.
func (s Screen) Usage(report *usagereport.Report, now time.Time) string {
	period := usagePeriod(report, now.Location())
	if len(report.Rows) == 0 {
		return "No usage is on record" + period + ".\n" + s.usageNotes(report, now)
	}
	measure, size := report.Measure()
	lines, indent := s.usageLines(report)
	width := 30
	if s.Width > 0 {
		width = min(width, s.Width-indent)
	}
	largest := size(slices.MaxFunc(report.Rows, func(a, b usagereport.Row) int { return cmp.Compare(size(a), size(b)) }))
	for i, row := range report.Rows {
		if width > 0 {
			lines[i+1] += strings.Repeat(" ", indent-ansi.StringWidth(lines[i+1])) + s.Paint(Green, usageBar(size(row)/largest, width))
			lines[i+1] = strings.TrimRight(lines[i+1], " ")
		}
	}
	legend := fmt.Sprintf("Usage%s. Bars show %s.\nCost is at API prices, whatever your plan charges.\nPrices: the agent's own, else %s (%s).",
		period, measure, report.Prices.Source, report.Prices.Date)
	return strings.Join(lines, "\n") + "\n\n" + s.Paint(Faint, legend) + "\n" + s.usageNotes(report, now)
}

func usagePeriod(report *usagereport.Report, zone *time.Location) string {
	isMidnight := func(t time.Time) bool { return t.In(zone).Format("15:04:05") == "00:00:00" }
	var text string
	switch since := report.Since.In(zone); {
	case since.IsZero():
	case isMidnight(since):
		text = " since " + since.Format(time.DateOnly)
	default:
		text = " since " + since.Format("2006-01-02 15:04")
	}
	switch until := report.Until.In(zone); {
	case until.IsZero():
	case isMidnight(until):
		text += " until the end of " + until.Add(-time.Second).Format(time.DateOnly)
	default:
		text += " until " + until.Format("2006-01-02 15:04")
	}
	return text
}

// usageLines returns the header, the rows and the total, and the column where the bars begin.
func (s Screen) usageLines(report *usagereport.Report) (lines []string, indent int) {
	var titles []string
	for _, key := range report.By {
		if key == usagereport.Session {
			titles = append(titles, "ID")
		}
		titles = append(titles, strings.ToUpper(string(key)))
	}
	rows := [][]Cell{Header(append(titles, "REQUESTS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST ")...)}
	for _, row := range report.Rows {
		var names []string
		for _, key := range report.By {
			if key == usagereport.Session {
				names = append(names, row.ID.Short(), row.Label)
			} else {
				names = append(names, cmp.Or(s.Path(row.Value(key)), "-"))
			}
		}
		rows = append(rows, Row(Plain, append(names, usageFigures(row)...)...))
	}
	total := make([]string, len(titles))
	total[0] = "Total"
	rows = append(rows, Row(Plain, append(total, usageFigures(report.Total)...)...))
	for column := len(titles); column < len(rows[0]); column++ {
		alignRight(rows, column)
	}
	const leastBar = 6
	if s.Width > 0 {
		s.Width = max(s.Width-leastBar, 1)
	}
	grid := s.Grid(rows, []ColumnLimit{
		{"SESSION", 19}, {"REPO", 24}, {"BRANCH", 20}, {"CACHE WRITE", 0}, {"CACHE READ", 0}, {"REQUESTS", 0},
		{"REPO", 12}, {"BRANCH", 10}, {"MODEL", 14}, {"SESSION", 9},
	})
	lines = strings.Split(strings.TrimSuffix(grid, "\n"), "\n")
	for _, line := range lines {
		indent = max(indent, ansi.StringWidth(line)+gap)
	}
	return lines, indent
}

func alignRight(rows [][]Cell, column int) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[column].Text))
	}
	for _, row := range rows {
		row[column].Text = fmt.Sprintf("%*s", width, row[column].Text)
	}
}

func usageFigures(row usagereport.Row) []string {
	cost := view.UsageCost(row)
	if !strings.HasSuffix(cost, "+") {
		cost += " " // so that the digits line up
	}
	return []string{strconv.FormatInt(row.Requests, 10), view.Tokens(row.Input), view.Tokens(row.Output), view.Tokens(row.CacheRead), view.Tokens(row.CacheWrite), cost}
}

func usageBar(share float64, width int) string {
	eighths := int(math.Ceil(share * float64(width) * 8))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func (s Screen) usageNotes(report *usagereport.Report, now time.Time) string {
	var notes strings.Builder
	note := func(style Style, text string) { notes.WriteString(s.Paint(style, agent.Printable(text)) + "\n") }
	if len(report.UnpricedModels) > 0 {
		note(Plain, "No price for "+strings.Join(report.UnpricedModels, ", ")+".")
		note(Plain, "Costs marked + or ? leave that out. [[usage.price]] in the config sets a price.")
	}
	for _, quota := range report.Quotas {
		if quota.Current(now) {
			note(Plain, "Quota: "+QuotaText(quota, now))
		}
	}
	const mostErrors = 8
	for i, problem := range report.Errors {
		// Those about the index and the prices come last, and are always shown.
		if i >= mostErrors && i < len(report.Errors)-3 {
			if i == mostErrors {
				note(Red, "More files are named by --json.")
			}
			continue
		}
		note(Red, problem.Source+": "+s.Path(problem.Error))
	}
	return notes.String()
}

// QuotaText is a quota as a report states it.
func QuotaText(q agent.Quota, now time.Time) string {
	window := fmt.Sprintf("%d-minute", q.WindowMinutes)
	if q.WindowMinutes%(24*60) == 0 {
		window = fmt.Sprintf("%d-day", q.WindowMinutes/(24*60))
	} else if q.WindowMinutes%60 == 0 {
		window = fmt.Sprintf("%d-hour", q.WindowMinutes/60)
	}
	text := fmt.Sprintf("%s, %.0f%% of the %s limit, %s ago", strings.TrimSpace(q.Tool+" "+q.Limit), q.UsedPercent, window, Age(q.SeenAt, now))
	if !q.ResetsAt.IsZero() {
		text += "; resets " + q.ResetsAt.In(now.Location()).Format("Jan 2 15:04")
	}
	return text
}
