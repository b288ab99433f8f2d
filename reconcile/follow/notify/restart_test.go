package notify

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

// wantPushAfterRestart starts a notifier on what an earlier one has stored, and gives it the snapshots.
func wantPushAfterRestart(t *testing.T, want string, earlier stored, snapshots ...reconcile.Snapshot) {
	t.Helper()
	var got atomic.Pointer[push]
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var p push
		if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
			t.Errorf("the push is no JSON: %v", err)
		}
		got.Store(&p)
	}))
	defer server.Close()
	home := fixture.NewHome(t)
	data, err := json.Marshal(earlier)
	fixture.Must(t, err)
	home.Write(statedir.Alerts.In(home.Env.StateDir()), string(data))
	cfg := config.Default(home.Env)
	cfg.Notify.Desktop, cfg.Notify.Tmux, cfg.Notify.Ntfy.URL = false, false, server.URL+"/agents"

	n := New(home.Env, slog.New(slog.DiscardHandler))
	defer n.Close(false)
	n.Configure(cfg)
	for _, snapshot := range snapshots {
		n.Follow(reconcile.Update{Snapshot: snapshot})
	}
	fixture.Eventually(t, "the push is sent", func() bool { return got.Load() != nil })
	if title := got.Load().Title; title != want {
		t.Errorf("the title is %q, want %q", title, want)
	}
}

func TestAStoredPushKeepsTheLabelOfAnAgentThatHasDied(t *testing.T) {
	now := time.Now()
	row := agent.Agent{ID: "1", Tool: "bot", Label: "app-2f", Status: agent.Status{State: agent.Gone}}
	row.Died, row.Unseen = true, true
	unsent := rowAlert(died, row, reconcile.Snapshot{ObservedAt: now}).deliveryTo(Ntfy)
	wantPushAfterRestart(t, "app-2f (bot) died", stored{Version: 1, Unsent: []*delivery{unsent}},
		reconcile.Snapshot{ObservedAt: now, Ended: []agent.Agent{row}})
}

func TestAStoredPushWaitsForASourceThatIsSlowToTellTheState(t *testing.T) {
	now := time.Now()
	waiting := agent.Agent{ID: "1", Tool: "bot", Label: "app", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}}
	unknown := agent.Agent{ID: "1", Tool: "bot", Label: "app", Status: agent.Status{State: agent.Unknown}}
	request := rowAlert(needsInput, waiting, reconcile.Snapshot{ObservedAt: now.Add(-time.Minute)})
	earlier := stored{
		Version: 1, Unsent: []*delivery{request.deliveryTo(Ntfy)},
		Turns: map[agent.ID]storedTurn{"1": {Began: request.Time, Prompt: &storedPrompt{Time: request.Time, Sent: true}}},
	}
	wantPushAfterRestart(t, "app (bot) needs permission", earlier,
		reconcile.Snapshot{ObservedAt: now, Agents: []agent.Agent{unknown}, Errors: make([]reconcile.SourceError, 1)},
		reconcile.Snapshot{ObservedAt: now, Agents: []agent.Agent{waiting}})
}
