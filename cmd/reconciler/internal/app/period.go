package app

import (
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/config"
	"reconciler/reconcile/follow/history"
)

// A NamedPeriod is one that watch and the page offer for a report.
type NamedPeriod struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Since and Until are as the flags take them. Until is "" for a period that lasts until now.
	Since string `json:"-"`
	Until string `json:"-"`
}

// Periods lists them, the most used first.
func Periods(now time.Time) []NamedPeriod {
	return []NamedPeriod{
		{"today", "Today", "today", ""},
		{"week", "This week", "week", ""},
		{"month", "This month", "month", ""},
		{"yesterday", "Yesterday", "yesterday", "yesterday"},
		{"24h", "24 hours", "24h", ""}, // what history shows by default
		{"7d", "7 days", "7d", ""},
		{"30days", "30 days", usagereport.DefaultSince(now).Format(time.DateOnly), ""}, // what usage shows by default
	}
}

// Flags returns the arguments that give a command this period.
func (p NamedPeriod) Flags() []string {
	if p.Until == "" {
		return []string{"--since", p.Since}
	}
	return []string{"--since", p.Since, "--until", p.Until}
}

// At returns the times that the period covers at a moment.
func (p NamedPeriod) At(now time.Time) (history.Period, error) {
	if p.Until == "" {
		return HistoryPeriod(&p.Since, nil, now)
	}
	return HistoryPeriod(&p.Since, &p.Until, now)
}

// ParsePeriod reads --since and --until. One that was not given is nil, and leaves its end of the period zero.
func ParsePeriod(since, until *string, now time.Time) (period history.Period, err error) {
	if until != nil {
		period.End, err = ParseUntil(*until, now)
	}
	if err != nil || since == nil {
		return period, err
	}
	period.Start, err = ParseSince(*since, now)
	if err == nil && until != nil && !period.Start.Before(period.End) {
		err = invalidf("--since %s is not before --until %s", *since, *until)
	}
	return period, err
}

const timeExamples = "today, yesterday, week, month, 2026-01-02 or 2026-01-02T15:04:05Z"

// ParseSince reads a --since flag. A day, a week or a month stands for its start.
func ParseSince(text string, now time.Time) (time.Time, error) {
	period, ok := parseTime(text, now)
	if !ok || period.Start.After(now) {
		return now, invalidf("--since: %q is neither a length of time, such as 90m, 24h or 7d, nor a past time such as %s", text, timeExamples)
	}
	return period.Start, nil
}

// ParseAge reads --older-than. It refuses week and month, which a person would take for their full length.
func ParseAge(text string, now time.Time) (time.Time, error) {
	if strings.EqualFold(text, "week") || strings.EqualFold(text, "month") {
		return now, invalidf("%q is not a length of time", text)
	}
	return ParseSince(text, now)
}

// ParseUntil reads an --until flag. A day, a week or a month stands for its end.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	period, ok := parseTime(text, now)
	if !ok {
		return now, invalidf("--until: %q is neither a length of time, such as 90m, 24h or 7d, nor a time such as %s", text, timeExamples)
	}
	return period.End, nil
}

// parseTime reads a local day, this week or this month. An RFC 3339 time, or a length of time before
// now, gives a period of no length.
func parseTime(text string, now time.Time) (period history.Period, ok bool) {
	days := func(date time.Time, first, count int) history.Period {
		return history.Period{Start: startOfDay(date, first, now.Location()), End: startOfDay(date, first+count, now.Location())}
	}
	switch strings.ToLower(text) {
	case "today":
		return days(now, 0, 1), true
	case "yesterday":
		return days(now, -1, 1), true
	case "week":
		sinceMonday := (int(now.Weekday()) + 6) % 7
		return days(now, -sinceMonday, 7), true
	case "month":
		lastDay := time.Date(now.Year(), now.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
		return days(now, 1-now.Day(), lastDay), true
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return days(date, 0, 1), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return history.Period{Start: at, End: at}, true
	}
	length, err := config.ParseDuration(text)
	at := now.Add(-length)
	return history.Period{Start: at, End: at}, err == nil && length >= 0
}

// startOfDay returns the first moment in zone of the day that comes some days after date's.
func startOfDay(date time.Time, days int, zone *time.Location) time.Time {
	at := time.Date(date.Year(), date.Month(), date.Day()+days, 0, 0, 0, 0, zone)
	if at.Hour() > 12 { // The clocks skip this midnight, and Date gave the evening before.
		_, at = at.ZoneBounds()
	}
	return at
}
