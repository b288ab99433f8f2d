package daemon

import (
	"log/slog"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/inbox"
)

// marksKeeper maintains the inbox's marks: at the start, when an agent's id changes, and hourly.
type marksKeeper struct {
	inbox *inbox.Inbox
	log   *slog.Logger
	last  time.Time
}

func (*marksKeeper) Configure(*config.Config) {}

func (k *marksKeeper) Follow(update reconcile.Update) {
	if len(update.Renamed) == 0 && time.Since(k.last) < time.Hour {
		return
	}
	k.last = time.Now()
	if err := k.inbox.Maintain(update.Snapshot); err != nil {
		k.log.Warn("the marks of agents that are gone are not being cleared", "error", err)
	}
}

func (*marksKeeper) Close(bool) {}
