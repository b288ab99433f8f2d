package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// healthEvery is how often the integrations are checked while the list of agents does not change.
const healthEvery = 5 * time.Minute

// health logs a warning, once, for an integration that is silent or whose tool is newer than any verified.
type health struct {
	ctx     context.Context
	log     *slog.Logger
	program install.Program

	cfg       *config.Config
	checkedAt time.Time
	versions  install.VersionCheck
	examined  map[agent.ID]bool // the silent agents that a plan was already made for
	logged    []install.Warning
}

func (h *health) Configure(cfg *config.Config) { h.cfg = cfg }

func (h *health) Close(bool) {}

func (h *health) Follow(update reconcile.Update) {
	if len(update.Transitions) == 0 && time.Since(h.checkedAt) < healthEvery {
		return
	}
	h.checkedAt = time.Now()
	warnings := h.versions.Unverified(h.ctx, h.cfg.Env, install.ToolsOf(update.Settled))

	settled := update.Snapshot
	settled.Agents = update.Settled
	unreported, examined := install.Unreported(settled), map[agent.ID]bool{}
	for tool, agents := range unreported {
		for _, a := range agents {
			examined[a.ID] = true
		}
		if slices.ContainsFunc(agents, func(a agent.Agent) bool { return h.examined[a.ID] }) {
			delete(unreported, tool)
		}
	}
	h.examined = examined
	for _, w := range warnings {
		if !slices.Contains(h.logged, w) {
			h.logged = append(h.logged, w)
			h.log.Warn(w.Problem, "tool", w.Tool, "fix", w.Fix)
		}
	}
	if len(unreported) == 0 {
		return
	}
	for _, w := range install.New(h.cfg, h.program).Plan(h.ctx, install.Request{}).Silent(unreported) {
		h.log.Warn(w.Problem, "tool", w.Tool, "fix", w.Fix)
	}
}
