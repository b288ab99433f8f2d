package watch

import (
	"fmt"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
)

// gauge is a bar of so many cells. It is empty only at 0%, and full only from 95%.
func gauge(percent, cells int) string {
	filled := min(max((percent*cells+50)/100, min(percent, 1)), cells)
	if percent < 95 {
		filled = min(filled, cells-1)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

// contextCell is how full a context is. Where the window is not known, it has the size and no gauge.
func contextCell(r *view.Row, gaugeCells int) table.Cell {
	cell := table.ContextCell(r)
	percent := r.Usage.ContextPercent
	if percent != nil && gaugeCells > 0 && strings.HasSuffix(r.Context, "%") {
		cell.Text = fmt.Sprintf("%s %3s", gauge(*percent, gaugeCells), cell.Text)
	}
	return cell
}

func contextColumn(hasGauge bool) column[view.Row] {
	gaugeCells := 0
	if hasGauge {
		gaugeCells = 6
	}
	return column[view.Row]{title: "CONTEXT", cell: func(r *view.Row) table.Cell { return contextCell(r, gaugeCells) }, value: func(r *view.Row) float64 {
		if strings.HasSuffix(r.Context, "%") {
			return float64(*r.Usage.ContextPercent)
		}
		return float64(r.Usage.ContextTokens)
	}}
}

// usageFacts has an agent's context, tasks, model and cost.
func usageFacts(a *view.Row, width int) (lines []line) {
	u, context := a.Usage, contextCell(a, 10)
	if u.ContextPercent != nil && u.ContextTokens > 0 && width >= sidebarWidth {
		context.Text += ", " + view.Tokens(u.ContextTokens) + " tokens"
	} else if u.ContextPercent == nil && u.ContextTokens > 0 {
		context.Text += " tokens"
	}
	lines = fact("context", context, width)
	if a.Tasks.Total > 0 {
		lines = append(lines, fact("tasks", table.Cell{Text: a.Tasks.String() + " done"}, width)...)
	}
	var cost, tokens string
	if a.Cost != "" {
		cost = a.Cost + " at API prices"
	}
	if u.Tokens() > 0 {
		tokens = view.Tokens(u.Tokens()) + " tokens"
	}
	lines = append(lines, fact("used", table.Cell{Text: joinWords(", ", cost, tokens)}, width)...)
	return append(lines, fact("model", table.Cell{Text: u.Model}, width)...)
}

const (
	// quotaFresh is how long a quota is shown without the time at which an agent recorded it.
	quotaFresh    = 10 * time.Minute
	maxQuotaLines = 3
)

// quotaLines has the accounts' quotas, as many to a line as fit.
func (m *model) quotaLines() (lines []line) {
	for _, q := range m.latest.Quotas {
		cell := faint(" " + table.Quota(q, m.now) + " ")
		if m.width < sidebarWidth {
			cell.Text = strings.Replace(cell.Text, " until ", " to ", 1)
		}
		if style := table.PercentStyle(int(q.UsedPercent)); style != table.Plain {
			cell.Style = style
		}
		if m.now.Sub(q.SeenAt) > quotaFresh {
			cell.Text += "(" + table.Age(q.SeenAt, m.now) + " ago) "
		}
		if last := len(lines) - 1; last >= 0 && lines[last].width()+textWidth(cell.Text)+1 <= m.width {
			lines[last] = append(lines[last], faint("·"), cell)
		} else if len(lines) == 0 && m.width >= compactWidth {
			lines = []line{{faint(" Quota:"), cell}}
		} else {
			lines = append(lines, line{cell})
		}
	}
	for _, l := range lines {
		trimGap(l)
	}
	return lines[:min(len(lines), maxQuotaLines)]
}
