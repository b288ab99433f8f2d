package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestUsageIsPublishedOnlyWhenAsked(t *testing.T) {
	cfg := fixture.NewHome(t).Config()
	cfg.Fleet.Repos = []string{"acme/*"}
	details := agent.Details{
		Usage: agent.Usage{Model: "/home/me/small.gguf", ContextPercent: new(0), Output: 5, CostUSD: 1.5},
		Tasks: agent.Tasks{Done: 2, Total: 5}, LimitedUntil: time.Date(2026, 1, 2, 5, 0, 0, 0, time.UTC),
	}
	row := agent.Agent{ID: agent.NewID("bot", "a"), Tool: "bot", Status: agent.Status{State: agent.Idle}, Worktree: agent.Worktree{Repo: "acme/app"}, Details: details}
	update := reconcile.Update{Snapshot: reconcile.Snapshot{Agents: []agent.Agent{row}}}
	if text := fixture.JSON(t, NewEntry(cfg, update).Agents); strings.Contains(text, "usage") || strings.Contains(text, "tasks") || strings.Contains(text, "limited") {
		t.Errorf("published unasked: %s", text)
	}

	cfg.Fleet.Usage = true
	entry, err := decode(cfg.Fleet.Name(), []byte(fixture.JSON(t, NewEntry(cfg, update))))
	fixture.Must(t, err)
	details.Usage.Model = "small.gguf"
	if diff := cmp.Diff(details, entry.Agents[0].agent(entry.Host).Details); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
