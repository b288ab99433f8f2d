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
