package notify

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Conflict is the kind of alert, in [notify] on, for a checkout that can no longer be merged with
// another, or into its base.
const Conflict = "conflict"

// SendConflict queues an alert for a conflict that was found after the turn that t ended, unless that
// conflict has had one. It never waits, and may be called from any goroutine.
func (n *Notifier) SendConflict(t agent.Transition, collision checkouts.Collision) {
	pair, known := collision.Pair(), false
	n.change(func(s *stored) {
		known = slices.Contains(s.Conflicts, pair)
		if !known && !n.closed {
			s.Conflicts = append(s.Conflicts, pair)
		}
	})
	if !known {
		n.send(alert{Transition: t, kind: Conflict, open: context.Background(), collision: &collision})
	}
}

// ForgetConflicts lets the pairs of checkouts whose conflict is over have an alert again. over may be slow.
func (n *Notifier) ForgetConflicts(over func(pair [2]string) bool) {
	n.mu.Lock()
	pairs := slices.Clone(n.stored.Conflicts)
	n.mu.Unlock()
	pairs = slices.DeleteFunc(pairs, over)
	n.change(func(s *stored) { s.Conflicts = pairs })
}

// conflictPlace names both sides and the first file.
func conflictPlace(c *checkouts.Collision) string {
	text := fmt.Sprintf("%s and %s: %s", filepath.Base(c.Pair()[0]), cmp.Or(c.Base, filepath.Base(c.Pair()[1])), c.Files[0])
	if len(c.Files) > 1 {
		text += fmt.Sprintf(" and %d more", len(c.Files)-1)
	}
	return agent.Printable(text)
}
