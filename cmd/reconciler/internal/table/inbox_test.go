package table

import (
	"fmt"
	"testing"

	"reconciler/reconcile/agent"
)

func TestAFamilyIsInTheSectionOfItsMostUrgentMember(t *testing.T) {
	var got string
	var rows []*Nested
	for _, row := range Nest([]agent.Agent{
		{ID: "child", Parent: "parent", Status: agent.Status{State: agent.NeedsInput}},
		{ID: "failed", Unseen: true},
		{ID: "finished", Unseen: true},
		{ID: "dialog", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}},
		{ID: "parent", Unseen: true},
		{ID: "idle"},
	}) {
		rows = append(rows, &row)
	}
	for _, section := range Sections(rows) {
		got += section.Name + ":"
		for _, row := range section.Rows {
			got += fmt.Sprint(" ", row.ID)
		}
		got += "; "
	}
	if want := "Needs you: parent child; Unseen: failed finished; Others: dialog idle; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTitleTakesTheMostTellingText(t *testing.T) {
	a := agent.Agent{
		Tool: "pi", Details: agent.Details{Name: "mine", Dir: "/src/scratch"}, Terminal: agent.Terminal{WindowName: "window"},
		Worktree: agent.Worktree{Path: "/src/app-2", Repo: "acme/app", Branch: "fix"},
	}
	generated := "Fix it"
	for _, step := range []struct {
		want   string
		remove func()
	}{
		{"mine", func() { a.Name = "" }},
		{"Fix it", func() { generated = "" }},
		{"window", func() { a.Terminal.WindowName = "" }},
		{"app:fix", func() { a.Worktree = agent.Worktree{} }},
		{"scratch", func() { a.Dir = "" }},
		{"pi", func() {}},
	} {
		if got := Title(a, generated); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
		step.remove()
	}
}
