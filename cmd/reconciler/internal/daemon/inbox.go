package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/act/jump"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/system/terminal"
)

// marksKeeper maintains the inbox's marks: at the start, when an agent dies or changes its id, and hourly.
type marksKeeper struct {
	inbox *inbox.Inbox
	log   *slog.Logger
	last  time.Time
}

func (*marksKeeper) Configure(*config.Config) {}

func (k *marksKeeper) Follow(update reconcile.Update) {
	changed := slices.ContainsFunc(update.Transitions, func(t agent.Transition) bool { return t.Died || t.PreviousID != "" })
	if !changed && time.Since(k.last) < time.Hour {
		return
	}
	k.last = time.Now()
	if err := k.inbox.Maintain(update.Snapshot, update.Transitions); err != nil {
		k.log.Warn("the marks of agents that are gone are not being cleared", "error", err)
	}
}

func (*marksKeeper) Close(bool) {}

// jumpOnClick is `reconciler jump ID`, for a click on an alert.
func jumpOnClick(ctx context.Context, terminals terminal.Controller, target agent.Agent, all []agent.Agent) error {
	_, err := jump.Jumper{Terminals: terminals, MarkSeen: inbox.Open(terminals.Env.StateDir()).MarkSeen}.To(ctx, target, all)
	return err
}
