package config_test

import (
	"testing"
	"time"

	"reconciler/config"
)

func TestAPOSIXRuleIsATimeZone(t *testing.T) {
	winter, summer := time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC), time.Date(2026, 7, 15, 12, 0, 0, 0, time.UTC)
	for rule, want := range map[string]string{
		"JST-9": "21:00 21:00", "CET-1CEST,M3.5.0,M10.5.0/3": "13:00 14:00", "<+0530>-5:30": "17:30 17:30", "7 nonsense": "12:00 12:00",
		"": "none", "Asia/Tokyo": "none", ":/etc/zone1": "none",
	} {
		got := "none"
		if zone := (config.Env{"TZ=" + rule}).RuleZone(); zone != nil {
			got = winter.In(zone).Format("15:04 ") + summer.In(zone).Format("15:04")
		}
		if got != want {
			t.Errorf("TZ=%s: noon UTC in winter and summer is %s, want %s", rule, got, want)
		}
	}
}
