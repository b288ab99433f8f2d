package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
)

// sessionKeeper records the sessions that run, and carries out the two standing orders: to restore lost
// sessions after a boot, and to continue after a limit.
type sessionKeeper struct {
	ctx     context.Context
	version string
	log     *slog.Logger
	wake    func()

	// backend is its own, so that its passes do not disturb the daemon's.
	backend  *app.Backend
	recorder sessions.Follower
	failure  string
	last     []agent.Agent
	alarm    *time.Timer
}

func (d *Daemon) newSessionKeeper() Follower {
	ctx, cancel := context.WithCancel(context.Background())
	return interruptible{inBackground(&sessionKeeper{ctx: ctx, version: d.Version, log: d.Log, wake: d.wake}), cancel}
}

func (k *sessionKeeper) Configure(cfg *config.Config) {
	starting := k.backend == nil
	k.backend = app.New(cfg, k.version)
	k.recorder = sessions.Follower{Recorder: k.backend.Recorder(), Wake: k.wake}
	if starting && cfg.Sessions.Restore {
		go k.restore(k.backend)
	}
}

func (k *sessionKeeper) restore(backend *app.Backend) {
	err := backend.Restore(k.ctx, func(result app.Resumed) {
		if exit, exited := errors.AsType[*launch.ExitError](result.Err); exited {
			result.Error = exit.How // what it said may be prose
		}
		if result.Resumed {
			k.log.Info("session restored", "id", result.ID, "tool", result.Tool)
		} else {
			k.log.Warn("session not restored", "id", result.ID, "tool", result.Tool, "error", result.Error)
		}
	})
	if err != nil {
		k.log.Warn("sessions were not restored", "error", err)
	}
}

func (k *sessionKeeper) Follow(update reconcile.Update) {
	// An idle daemon runs no program, so a window that was moved is seen at the next transition, or at the end.
	k.last = update.Agents
	err := k.recorder.Follow(context.WithoutCancel(k.ctx), update.Snapshot, len(update.Transitions) > 0)
	if err != nil && err.Error() != k.failure {
		k.log.Warn("sessions are not being recorded", "error", err)
	}
	k.failure = errorText(err)
	k.continueDue(update.Agents)
}

func (k *sessionKeeper) continueDue(agents []agent.Agent) {
	var next time.Time
	for i := range agents {
		a := &agents[i]
		switch {
		case a.ContinuesAt.IsZero() || a.State != agent.Idle:
		case a.ContinuesAt.After(time.Now()):
			if next.IsZero() || a.ContinuesAt.Before(next) {
				next = a.ContinuesAt
			}
		default:
			if err := k.backend.Continue(k.ctx, a.ID); err != nil {
				k.log.Warn("not continued after its limit", "id", a.ID, "error", err)
			}
		}
	}
	k.stopAlarm()
	if !next.IsZero() {
		k.alarm = time.AfterFunc(time.Until(next), k.wake)
	}
}

func (k *sessionKeeper) Close(bool) {
	k.stopAlarm()
	if k.backend != nil {
		_ = k.recorder.Relocate(context.WithoutCancel(k.ctx), k.last) // the places that are stored will do
	}
}

func (k *sessionKeeper) stopAlarm() {
	if k.alarm != nil {
		k.alarm.Stop()
	}
}
