package main

import (
	"strconv"
	"strings"
	"time"
)

// parseSince reads a --since flag: a length of time before now, days included, a local date, or an RFC 3339 time.
func parseSince(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil && !at.After(now) {
		return at, nil
	}
	if at, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil && !at.After(now) {
		return at, nil
	}
	length, err := time.ParseDuration(text)
	if days, rest, ok := strings.Cut(text, "d"); ok {
		var n uint64
		if n, err = strconv.ParseUint(days, 10, 15); err == nil && rest != "" {
			length, err = time.ParseDuration(rest)
		}
		if length >= 0 {
			length += time.Duration(n) * 24 * time.Hour
		}
	}
	if err != nil || length < 0 {
		return now, usagef("--since: %q is neither a length of time, such as 90m, 24h or 7d, nor a past time such as 2026-01-02 or 2026-01-02T15:04:05Z", text)
	}
	return now.Add(-length), nil
}
