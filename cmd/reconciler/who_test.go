package main

import (
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestWhoFollowsAClaudeSession(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	claude := home.StartClaude(home.Worktree("app", "app-612", "eng-612"))

	claude.SetStatus("waiting", "permission prompt")
	got := home.Only()
	want := agent.Worktree{Path: claude.Dir, Repo: "acme/app", Branch: "eng-612"}
	if !got.NeedsPerson() || got.WaitingFor != agent.Permission || got.Worktree != want || got.PID != claude.PID {
		t.Errorf("at a permission prompt: %+v", got)
	}

	claude.Event("Stop", nil)
	claude.SetStatus("idle", "")
	if after := home.Only(); after.ID != got.ID || after.Status != (agent.Status{State: agent.Idle, LastTurn: agent.Completed}) {
		t.Errorf("after the turn: %+v", after)
	}

	claude.Kill()
	if snapshot := home.Who(); len(snapshot.Agents) != 0 || snapshot.Dropped != 1 {
		t.Errorf("after kill -9: %+v", snapshot)
	}
}
