package daemon

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// repair restores hooks and plugins after each pass. A later pass reports what it did.
type repair struct {
	ctx            context.Context
	program        install.Program
	configChanging func() bool
	wake           func()
	repairer       *install.Repairer

	mu      sync.Mutex
	actions []reconcile.Action
	folders []string
}

func (r *repair) Configure(cfg *config.Config) {
	r.repairer = install.NewRepairer(cfg, r.program)
	r.repairer.Wake = r.wake
}

func (r *repair) Follow(reconcile.Update) {
	if r.configChanging() {
		return // `uninstall` writes the toggle, then removes the hooks
	}
	actions := r.repairer.Converge(r.ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(actions) > 0 || !slices.Equal(r.folders, r.repairer.Folders()) {
		r.actions, r.folders = append(r.actions, actions...), r.repairer.Folders()
		r.wake()
	}
}

func (*repair) Close(bool) {}

// results returns the actions since the last call, and the paths to watch. Any goroutine may call it.
func (r *repair) results() (actions []reconcile.Action, folders []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	actions, r.actions = r.actions, nil
	return actions, r.folders
}

// collectEvery is the time between collections while no agent ends.
const collectEvery = time.Minute

// collector deletes the records of agents that have ended.
type collector struct {
	collect func(*config.Config, time.Time) error
	log     *slog.Logger
	cfg     *config.Config
	last    time.Time
}

func (c *collector) Configure(cfg *config.Config) { c.cfg = cfg }

func (c *collector) Follow(update reconcile.Update) {
	ended := slices.ContainsFunc(update.Transitions, func(t agent.Transition) bool { return t.To == agent.Gone })
	if !ended && time.Since(c.last) < collectEvery {
		return
	}
	c.last = time.Now()
	if err := c.collect(c.cfg, c.last); err != nil {
		c.log.Warn("dead records are not being collected", "error", err)
	}
}

func (*collector) Close(bool) {}
