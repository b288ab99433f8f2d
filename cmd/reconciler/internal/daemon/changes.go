package daemon

import (
	"log/slog"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// recoverAfter is how long a source must work to count as recovered, so one that flaps is logged once.
const recoverAfter = 30 * time.Second

// changeLog logs the transitions, repairs and source failures of each pass.
type changeLog struct {
	log      *slog.Logger
	failedAt map[string]time.Time
}

func (*changeLog) Configure(*config.Config) {}

func (*changeLog) Close(bool) {}

func (c *changeLog) Follow(update reconcile.Update) {
	for _, t := range update.Transitions {
		c.log.Info("transition", nonEmpty(
			"id", string(t.ID), "previous_id", string(t.PreviousID), "tool", t.Tool,
			"from", string(t.From), "to", string(t.To), "waiting_for", string(t.WaitingFor),
			"last_turn", string(t.LastTurn), "repo", t.Worktree.Repo, "branch", t.Worktree.Branch)...)
	}
	for _, a := range update.Actions {
		if a.Error != "" {
			c.log.Warn("not repaired", nonEmpty("tool", a.Tool, "path", a.Path, "error", a.Error)...)
		} else {
			c.log.Info("repaired", nonEmpty("tool", a.Tool, "path", a.Path, "action", a.Action)...)
		}
	}
	for _, failure := range update.Errors {
		c.log.Warn("source failed", "source", failure.Source, "error", failure.Error)
		c.failedAt[failure.Source] = update.ObservedAt
	}
	for source, at := range c.failedAt {
		if update.ObservedAt.Sub(at) > recoverAfter {
			c.log.Info("source recovered", "source", source)
			delete(c.failedAt, source)
		}
	}
	c.log.Debug("pass", "agents", len(update.Agents), "waiting", countWaiting(update.Agents), "took", update.Took)
}

// countWaiting counts the agents that need a person.
func countWaiting(agents []agent.Agent) (n int) {
	for i := range agents {
		if agents[i].NeedsPerson() {
			n++
		}
	}
	return n
}

// nonEmpty turns keys and values into log attributes, without those whose value is empty.
func nonEmpty(pairs ...string) []any {
	var attrs []any
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attrs = append(attrs, slog.String(pairs[i], pairs[i+1]))
		}
	}
	return attrs
}
