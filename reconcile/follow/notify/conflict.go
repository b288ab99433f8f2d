package notify

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Conflict is the kind of alert, in [notify] on, for two checkouts that can no longer be merged.
const Conflict = "conflict"

// SendConflict queues an alert for a conflict that was found after the turn that t ended. It never
// waits, and may be called from any goroutine.
func (n *Notifier) SendConflict(t agent.Transition, collision checkouts.Collision) {
	n.send(alert{Transition: t, kind: Conflict, open: context.Background(), collision: &collision})
}

// conflictPlace names both checkouts and the first file.
func conflictPlace(c *checkouts.Collision) string {
	text := fmt.Sprintf("%s and %s: %s", filepath.Base(c.Worktrees[0]), filepath.Base(c.Worktrees[1]), c.Files[0])
	if len(c.Files) > 1 {
		text += fmt.Sprintf(" and %d more", len(c.Files)-1)
	}
	return agent.Printable(text)
}

// event is what the command gets: the transition, and what else the alert is about.
func (a alert) event() any {
	return struct {
		agent.Transition
		Conflict       *checkouts.Collision `json:"conflict,omitempty"`
		Reminder       bool                 `json:"reminder,omitempty"`
		LimitedUntil   time.Time            `json:"limited_until,omitzero"`
		ContextPercent int                  `json:"context_percent,omitempty"`
	}{a.Transition, a.collision, a.reminder, a.limitedUntil, a.contextPercent}
}
