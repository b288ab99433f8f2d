package events

import (
	"testing"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestAFilterFollowsAnAgentToItsNewID(t *testing.T) {
	old := agent.Agent{ID: agent.NewID("codex", "process"), PID: 7, PIDs: []int{7}}
	for name, filter := range map[string]reconcile.Filter{"id": {IDs: []string{old.ID.Short()}}, "pid": {PIDs: []int{7}}} {
		f := NewTransitionFilter(filter, func() []agent.Agent { return []agent.Agent{old} })
		id := agent.NewID("codex", "thread")
		for _, transition := range []agent.Transition{{ID: id, PreviousID: old.ID, To: agent.Working}, {ID: id, To: agent.Gone}} {
			if !f.Match(transition, true) {
				t.Errorf("by %s: %s was left out", name, transition.To)
			}
		}
	}
}
