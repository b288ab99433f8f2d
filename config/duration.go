package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time written with its unit, such as "2s".
type Duration time.Duration

// ParseDuration is [time.ParseDuration], and also takes a whole number of days at the start, as in 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		count, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	days, daysErr := strconv.ParseUint(count, 10, 15)
	length, err := time.ParseDuration(rest)
	total := length + time.Duration(days)*24*time.Hour
	if daysErr != nil || err != nil || hasDays && (length < 0 || total < 0) {
		return 0, fmt.Errorf("%.40q is not a length of time, such as 30s, 10m or 1d", text)
	}
	return total, nil
}

// UnmarshalTOML refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalTOML(value any) error {
	text, _ := value.(string)
	parsed, err := ParseDuration(text)
	if err != nil {
		return fmt.Errorf(`%#v is not a duration: write one with a unit and in quotes, such as "2s" or "500ms"`, value)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes the form that UnmarshalTOML reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// Seconds is the value of a key that ends in _secs.
type Seconds int64

// Duration converts to the standard type.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

func (s Seconds) check(key string, minimum Seconds) error {
	const maximum = 100 * 365 * 24 * 3600 // well short of overflowing a time.Duration
	return require(key, s >= minimum && s <= maximum, fmt.Sprintf("must be a number of seconds from %d to %d", minimum, maximum))
}
