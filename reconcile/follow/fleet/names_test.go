package fleet

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestNamesArePublishedOnlyWhenAsked(t *testing.T) {
	cfg := fixture.NewHome(t).Config()
	cfg.Fleet.Repos = []string{"acme/*"}
	publish := func(name string) string {
		row := agent.Agent{
			ID: agent.NewID("bot", "a"), Tool: "bot", Status: agent.Status{State: agent.Idle},
			Worktree: agent.Worktree{Repo: "acme/app"}, Details: agent.Details{Name: name},
		}
		return fixture.JSON(t, NewEntry(cfg, reconcile.Update{Snapshot: reconcile.Snapshot{Agents: []agent.Agent{row}}}))
	}
	if text := publish("login-bug"); strings.Contains(text, "login-bug") {
		t.Errorf("published unasked: %s", text)
	}

	cfg.Fleet.Names = true
	entry, err := decode(cfg.Fleet.Name(), []byte(publish("login-bug")))
	fixture.Must(t, err)
	if got := entry.Agents[0].agent(entry.Host).Name; got != "login-bug" {
		t.Errorf("got %q, want login-bug", got)
	}

	// Another host may run any program.
	if entry, err := decode(cfg.Fleet.Name(), []byte(publish("a\x1b[2J"))); err == nil && strings.Contains(entry.Agents[0].agent(entry.Host).Name, "\x1b") {
		t.Errorf("an escape was read from another host: %q", entry.Agents[0].agent(entry.Host).Name)
	}
}
