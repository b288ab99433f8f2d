package daemon

import (
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// restInterval is the time between passes while events alone keep the daemon up to date. Such a pass
// mends a lost event, finds a new agent that writes no watched file, and writes the heartbeat.
const restInterval = heartbeatEvery

// restFor returns how long the daemon may wait for an event after an update, or 0 if it must poll.
func restFor(update reconcile.Update) time.Duration {
	active := slices.ContainsFunc(update.Agents, func(a agent.Agent) bool { return !a.State.AtRest() })
	if active || len(update.Transitions) > 0 || len(update.Errors) > 0 || update.Rewriting {
		return 0
	}
	watched := map[string]bool{}
	for _, path := range update.Folders {
		watched[path] = true
	}
	wait := restInterval
	for _, v := range update.Verdicts {
		// Some conclusions are drawn only a moment after a change, such as that a turn was interrupted.
		recent := update.ObservedAt.Sub(v.UpdatedAt).Abs() < restInterval
		unwatched := v.Ruling == reconcile.Listed && !watched[filepath.Dir(v.Path)] && !watched[v.Path]
		if recent || unwatched {
			return 0
		}
		if v.Ruling != reconcile.Dropped && v.Process.PID == 0 {
			wait = min(wait, v.Expires.Sub(update.ObservedAt))
		}
	}
	return wait
}
