package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/follow/notify"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// conflicts alerts when an agent's checkout begins to conflict with another's, or with its base. It is
// the only follower that runs git: only if that alert is on, and only after a turn has ended.
type conflicts struct {
	ctx      context.Context
	notifier *notify.Notifier
	log      *slog.Logger
	reader   *checkouts.Reader // nil while the alert is off
}

// interruptible is a background follower whose work is cancelled at Close, not waited for.
type interruptible struct {
	Follower
	cancel context.CancelFunc
}

func (f interruptible) Close(handover bool) {
	f.cancel()
	f.Follower.Close(handover)
}

func newConflicts(notifier *notify.Notifier, log *slog.Logger) Follower {
	ctx, cancel := context.WithCancel(context.Background())
	return interruptible{inBackground(&conflicts{ctx: ctx, notifier: notifier, log: log}), cancel}
}

func (c *conflicts) Configure(cfg *config.Config) {
	c.reader = nil
	if slices.Contains(cfg.Notify.On, notify.Conflict) {
		c.reader = checkouts.NewReader(cfg, worktree.NewResolver(cfg.Env))
	}
}

func (c *conflicts) Close(bool) {}

func (c *conflicts) Follow(update reconcile.Update) {
	if c.reader == nil {
		return
	}
	ended := map[string]agent.Transition{} // by checkout
	for _, t := range update.Transitions {
		if endsTurn(t) && t.Worktree.Path != "" {
			ended[t.Worktree.Path] = t
		}
	}
	if len(ended) == 0 {
		return
	}
	finished := slices.DeleteFunc(slices.Clone(update.Agents), func(a agent.Agent) bool { return ended[a.Worktree.Path].ID == "" })
	activity := c.reader.Around(c.ctx, finished, update.Agents)
	if c.ctx.Err() != nil {
		return
	}
	current := map[[2]string]bool{}
	for _, collision := range activity.Collisions {
		if collision.Kind != checkouts.Conflict {
			continue
		}
		pair := collision.Pair()
		current[pair] = true
		c.notifier.SendConflict(cmp.Or(ended[pair[0]], ended[pair[1]]), collision)
	}
	for _, failure := range activity.Errors {
		c.log.Warn("conflicts could not be checked", "worktree", failure.Source, "error", failure.Error)
	}
	if len(activity.Errors) == 0 {
		c.notifier.ForgetConflicts(func(pair [2]string) bool {
			checked := activity.At(pair[0]) != nil || activity.At(pair[1]) != nil
			return !current[pair] && (checked || isMissing(pair[0]) || isMissing(pair[1]))
		})
	}
	c.log.Debug("conflicts checked", "found", len(current))
}

func isMissing(path string) bool {
	_, err := fileio.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func endsTurn(t agent.Transition) bool {
	return t.To.AtRest() && (t.From == agent.Working || t.From == agent.NeedsInput || t.From.AtRest() && t.LastTurn != "")
}
