package view

import (
	"fmt"
	"testing"

	"reconciler/reconcile/agent"
)

func TestAFamilyIsInTheSectionOfItsMostUrgentMember(t *testing.T) {
	var got string
	rows := Rows([]agent.Agent{
		{ID: "child", Parent: "parent", Status: agent.Status{State: agent.NeedsInput}},
		{ID: "failed", Unseen: true},
		{ID: "finished", Unseen: true},
		{ID: "dialog", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}},
		{ID: "parent", Unseen: true},
		{ID: "idle"},
	})
	for _, section := range Sections(rows) {
		got += string(section.Group) + ":"
		for _, row := range section.Rows {
			got += fmt.Sprint(" ", row.ID)
		}
		got += "; "
	}
	if want := "Needs you: parent child; Unseen: failed finished; Others: dialog idle; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListHasOneUnitOfContext(t *testing.T) {
	agents := []agent.Agent{{ID: "known"}, {ID: "unknown"}}
	agents[0].Usage = agent.Usage{ContextTokens: 100_000, ContextPercent: new(50)}
	for _, want := range []string{"50% ", "100k 156k"} {
		rows := Rows(agents)
		if got := rows[0].Context + " " + rows[1].Context; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		agents[1].Usage.ContextTokens = 156_000
	}
}
