package main

import (
	"log/slog"

	"reconciler/config"
	"reconciler/reconcile"
)

// sink is handed each of the daemon's passes. It must not block: the next pass waits for it.
type sink interface {
	Follow(update reconcile.Update)
	// Close is called when the daemon stops, and before a changed config brings new sinks.
	Close()
}

// sinks is the one list of what follows a pass in the daemon.
func sinks(cfg *config.Config, log *slog.Logger) []sink {
	all := []sink{}

	return all
}
