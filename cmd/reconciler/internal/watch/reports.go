package watch

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/usagereport"
)

// usageTab shows what `usage` and `history` print, for one period. The one that is asked for comes first, and the
// other follows.
type usageTab struct {
	period, grouping int
	historyFirst     bool
	top              int
	cost             costMsg
	history          historyReportMsg
}

type costMsg struct {
	tab              *usageTab
	period, grouping int
	report           *usagereport.Report
	err              error
}

func (msg costMsg) apply(*model) {
	msg.tab.cost = msg
}

type historyReportMsg struct {
	tab    *usageTab
	period int
	report app.History
	err    error
}

func (msg historyReportMsg) apply(*model) {
	msg.tab.history = msg
}

// polls read again when the user is back, when the day changes, and now and then while an agent works.
func (t *usageTab) polls(m *model) []poll {
	type reportKey struct {
		period, grouping, day int
		working               bool
		visit                 time.Time
	}
	p := pace{delay: 30 * time.Millisecond, shortest: repoRefresh, longest: repoRefresh, reads: 1}
	if m.anyWorking {
		p.reads = 0
	}
	key, filter := reportKey{t.period, t.grouping, m.now.YearDay(), m.anyWorking, m.git.visit}, m.Query.Filter.Places()
	period, by := app.Periods(m.now)[t.period], app.Groupings()[t.grouping].By
	cost := poll{key, func(ctx context.Context) tea.Msg {
		report, err := m.Backend.UsageInChild(ctx, filter, period, by)
		return costMsg{t, key.period, key.grouping, report, err}
	}, p}
	historyKey := key
	historyKey.grouping = -1
	return []poll{cost, {historyKey, func(ctx context.Context) tea.Msg {
		msg := historyReportMsg{tab: t, period: key.period}
		times, err := period.At(time.Now())
		if err == nil {
			msg.report, err = m.Backend.History(ctx, filter, times)
		}
		msg.err = err
		return msg
	}, p}}
}

func (t *usageTab) draw(m *model, y, height int) []line {
	var periods, groupings []string
	for _, p := range app.Periods(m.now) {
		periods = append(periods, p.Title)
	}
	for _, g := range app.Groupings() {
		groupings = append(groupings, g.Title)
	}
	above := []line{t.choices(m, "", periods, &t.period, y), t.choices(m, " By", groupings, &t.grouping, y+1)}
	screen := m.Screen
	screen.Width = max(m.width-2, 1)
	blocks := [][]line{
		append([]line{rule("Cost", m.width)}, t.costLines(m, screen)...),
		append([]line{rule("History", m.width)}, t.historyLines(m, screen)...),
	}
	if t.historyFirst {
		slices.Reverse(blocks)
	}
	return append(above, window(stack(blocks...), &t.top, height-len(above), "")...)
}

// choices is a row of options at line y, or only the chosen one if they do not fit.
func (t *usageTab) choices(m *model, label string, titles []string, chosen *int, y int) line {
	l := line{faint(label + " ")}
	if l.width()+len(strings.Join(titles, "  "))+2 > m.width {
		return append(l, table.Cell{Text: "‹" + titles[*chosen] + "›", Style: accent})
	}
	for i, title := range titles {
		cell := faint(" " + title + " ")
		if i == *chosen {
			cell = table.Cell{Text: "[" + title + "]", Style: accent}
		}
		m.targets = append(m.targets, target{y, l.width(), l.width() + len(cell.Text), func() tea.Cmd {
			*chosen, t.top = i, 0
			return nil
		}})
		l = append(l, cell)
	}
	return l
}

func (t *usageTab) costLines(m *model, screen table.Screen) []line {
	c := t.cost
	switch {
	case c.tab == nil || c.period != t.period || c.grouping != t.grouping:
		return paragraph("Reading…", table.Faint, m.width)
	case c.err != nil:
		return paragraph(c.err.Error(), table.Red, m.width)
	}
	return printed(screen.Usage(t.cost.report, m.now), m.width)
}

func (t *usageTab) historyLines(m *model, screen table.Screen) []line {
	h := t.history
	switch {
	case h.tab == nil || h.period != t.period:
		return paragraph("Reading…", table.Faint, m.width)
	case h.err != nil:
		return paragraph(h.err.Error(), table.Red, m.width)
	}
	lines := printed(screen.History(h.report.Report, time.Local), m.width)
	if h.report.Failure != "" {
		lines = append(lines, paragraph("The latest history is missing: "+h.report.Failure, table.Red, m.width)...)
	}
	for _, note := range h.report.Notes {
		lines = append(lines, paragraph(note, table.Plain, m.width)...)
	}
	if h.report.Skipped > 0 {
		lines = append(lines, paragraph("Left out: "+table.Count(h.report.Skipped, "line")+" of the journal that could not be read.", table.Plain, m.width)...)
	}
	return lines
}

func (t *usageTab) move(_ *model, by int) { t.top += by }

func (t *usageTab) bindings(m *model) []binding {
	turn := func(chosen *int, count int, backKeys string) func(keyPress) tea.Cmd {
		return withKey(func(key string) {
			step := 1
			if slices.Contains(keys(backKeys), key) {
				step = count - 1
			}
			*chosen, t.top = (*chosen+step)%count, 0
		})
	}
	return []binding{
		{keys: keys("left right h l"), label: "←→", section: lookSection, help: "period; also h l", hint: "period", run: turn(&t.period, len(app.Periods(m.now)), "left h")},
		{keys: keys("b B"), section: lookSection, help: "group the cost by", hint: "group by", run: turn(&t.grouping, len(app.Groupings()), "B")},
		{
			keys: keys("t"), section: lookSection, help: "history or cost first", hint: map[bool]string{false: "history", true: "cost"}[t.historyFirst],
			run: do(func() { t.historyFirst, t.top = !t.historyFirst, 0 }),
		},
	}
}
