package view

import (
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
)

// Ending is the word for how an agent's last turn ended, or "".
func Ending(line history.Timeline) string {
	if line.Ending == string(agent.Completed) {
		return PastBadge(agent.Status{LastTurn: agent.Completed}).Word
	}
	return line.Ending
}

// A Mark is what one cell of a timeline's bar shows.
type Mark byte

// The marks, from the least urgent. The page gets a bar as a string of these digits.
const (
	MarkAbsent Mark = '0' + iota
	MarkGap
	MarkResting
	MarkWorking
	MarkWaiting
)

// BarPeriod is the part of a report that its bars cover. It starts with the first agent.
func BarPeriod(report history.Report) history.Period {
	period := history.Period{Start: report.Until, End: report.Until}
	for _, line := range report.Agents {
		if start := line.Spans[0].Start; start.Before(period.Start) {
			period.Start = start
		}
	}
	return period
}

// Bars draws each agent of a report. A cell has the most urgent state that occurred in it, so a short wait still shows.
func Bars(report history.Report, width int) (bars [][]Mark) {
	if len(report.Agents) == 0 {
		return nil
	}
	period, background := BarPeriod(report), slices.Repeat([]Mark{MarkAbsent}, width)
	for _, gap := range report.Gaps {
		raise(background, period, gap, MarkGap)
	}
	for _, line := range report.Agents {
		bar := slices.Clone(background)
		for _, span := range line.Spans {
			raise(bar, period, span.Period, markOf(span.Status))
		}
		bars = append(bars, bar)
	}
	return bars
}

func markOf(status agent.Status) Mark {
	switch {
	case status.NeedsPerson():
		return MarkWaiting
	case status.State == agent.Working:
		return MarkWorking
	}
	return MarkResting
}

// raise lifts the cells that a part of the period covers to at least that mark.
func raise(bar []Mark, period, part history.Period, mark Mark) {
	if !part.End.After(period.Start) {
		return
	}
	cell := func(t time.Time) int {
		return int(float64(len(bar)) * float64(t.Sub(period.Start)) / float64(period.End.Sub(period.Start)))
	}
	last := min(cell(part.End.Add(-time.Millisecond)), len(bar)-1)
	for i := max(cell(part.Start), 0); i <= last; i++ {
		bar[i] = max(bar[i], mark)
	}
}
