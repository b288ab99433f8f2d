package main

import (
	"log/slog"
	"time"

	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/fleet"
	"reconciler/reconcile/history"
	"reconciler/reconcile/metrics"
	"reconciler/reconcile/notify"
)

// sink is handed each of the daemon's passes. It must not block: the next pass waits for it.
type sink interface {
	Follow(update reconcile.Update)
	// Close is called when the daemon stops, and before a changed config brings new sinks.
	Close()
}

// sinks is the one list of what follows a pass in the daemon.
func sinks(cfg *config.Config, log *slog.Logger) []sink {
	var all []sink
	if cfg.History.Enabled {
		limits := history.Limits{Age: time.Duration(cfg.History.MaxDays) * 24 * time.Hour, Size: int64(cfg.History.MaxMiB) << 20}
		lastPass := daemon.LastHeartbeat(cfg.Env).Recorded()
		all = append(all, history.Open(cfg.Env.StateDir()).Record(limits, time.Duration(cfg.Interval), lastPass, log))
	}
	if cfg.Metrics.Textfile != "" {
		all = append(all, metrics.New(cfg.Metrics.Textfile, log))
	}
	if cfg.Fleet.URL != "" {
		all = append(all, fleet.NewPublisher(cfg, log))
	}
	return all
}

// alertSettings are for the notifier, which is no sink: it has to remember across a reload.
func alertSettings(cfg *config.Config) notify.Settings {
	return notify.Settings{
		On: cfg.Notify.On, MinTurn: cfg.Notify.MinTurn.Duration(), Desktop: cfg.Notify.Desktop,
		Command: notify.Command{Argv: cfg.Notify.Command, Env: cfg.Env, Timeout: cfg.Notify.Timeout.Duration()},
	}
}
