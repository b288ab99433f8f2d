package daemon

import (
	"slices"
	"time"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/follow/notify"
)

// meterTimeout is how long a pass, and so an alert, waits for transcripts.
const meterTimeout = 20 * time.Millisecond

// newMeter returns nil unless something that is turned on needs the agents' usage.
func newMeter(cfg *config.Config) *usage.Meter {
	if slices.Contains(cfg.Notify.On, notify.ContextFull) || slices.Contains(cfg.Notify.On, notify.Limited) ||
		cfg.Metrics.Textfile != "" || cfg.Fleet.URL != "" && cfg.Fleet.Usage {
		return usage.NewMeter(cfg, observers.UsageFormats(cfg))
	}
	return nil
}
