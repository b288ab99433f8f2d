package app

import (
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/follow/history"
)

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

// ParseSince reads a --since flag. A day stands for its start.
func ParseSince(text string, now time.Time) (time.Time, error) {
	at, _, ok := parseTime(text, now)
	if !ok || at.After(now) {
		return now, invalidf("--since: %q is neither a length of time, such as 90m, 24h or 7d, nor a past time such as today, yesterday, 2026-01-02 or 2026-01-02T15:04:05Z", text)
	}
	return at, nil
}

// ParseUntil reads an --until flag. A day stands for its end.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	at, isDay, ok := parseTime(text, now)
	if !ok {
		return now, invalidf("--until: %q is neither a length of time, such as 90m, 24h or 7d, nor a time such as today, yesterday, 2026-01-02 or 2026-01-02T15:04:05Z", text)
	}
	if isDay {
		return startOfDay(at, 1, at.Location()), nil
	}
	return at, nil
}

// parseTime reads a local day, an RFC 3339 time, or a length of time before now.
func parseTime(text string, now time.Time) (at time.Time, isDay, ok bool) {
	switch strings.ToLower(text) {
	case "today":
		return startOfDay(now, 0, now.Location()), true, true
	case "yesterday":
		return startOfDay(now, -1, now.Location()), true, true
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return startOfDay(date, 0, now.Location()), true, true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, false, true
	}
	length, err := config.ParseDuration(text)
	return now.Add(-length), false, err == nil && length >= 0
}

// startOfDay returns the first moment in zone of the day that comes some days after date's.
func startOfDay(date time.Time, days int, zone *time.Location) time.Time {
	at := time.Date(date.Year(), date.Month(), date.Day()+days, 0, 0, 0, 0, zone)
	if at.Hour() > 12 { // The clocks skip this midnight, and Date gave the evening before.
		_, at = at.ZoneBounds()
	}
	return at
}
