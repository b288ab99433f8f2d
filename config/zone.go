package config

import (
	"strings"
	"time"
)

// RuleZone returns the time zone of a TZ that is a POSIX rule, such as JST-9 or CET-1CEST,M3.5.0,M10.5.0/3,
// and otherwise nil. Go takes such a TZ for UTC, though it can read the same rule at the end of a zone file.
func (e Env) RuleZone() *time.Location {
	rule := e.Get("TZ")
	if !strings.ContainsAny(rule, "0123456789") || strings.HasPrefix(rule, ":") || strings.HasPrefix(rule, "/") {
		return nil
	}
	if _, err := time.LoadLocation(rule); err == nil { // such as EST5EDT
		return nil
	}
	// A block of RFC 8536 with no transitions and one type of time, which is UTC.
	block := "TZif2" + strings.Repeat("\x00", 15+4*4) + "\x00\x00\x00\x01" + "\x00\x00\x00\x04" + strings.Repeat("\x00", 6) + "UTC\x00"
	zone, _ := time.LoadLocationFromTZData("Local", []byte(block+block+"\n"+rule+"\n")) // a rule that is not valid gives UTC
	return zone
}
