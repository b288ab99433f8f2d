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

func TestALabelSelectsAParentAndNotItsSubagent(t *testing.T) {
	tree := agent.Worktree{Path: "/src/app", Branch: "login"}
	parent := agent.Transition{ID: "1111000000000000", To: agent.Working, Worktree: tree}
	child := agent.Transition{ID: "2222000000000000", To: agent.Working, Worktree: tree, Parent: parent.ID}
	for word, want := range map[string][2]bool{"login": {true, false}, "login-2222": {false, true}} {
		f := NewTransitionFilter(reconcile.Filter{IDs: []string{word}}, func() []agent.Agent { return nil })
		if got := [2]bool{f.Match(parent, true), f.Match(child, true)}; got != want {
			t.Errorf("%s selects parent and subagent: got %v, want %v", word, got, want)
		}
	}
}
