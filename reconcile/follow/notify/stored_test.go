package notify

import (
	"encoding/json"
	"log/slog"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/system/statedir"
)

func TestVersion1OfTheStoredAlertsIsReadWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/alerts.json")
	fixture.Must(t, err)
	home := fixture.NewHome(t)
	home.Write(statedir.Alerts.In(home.Env.StateDir()), string(sample))
	loaded, err := load(home.Env)
	fixture.Must(t, err)
	again, err := json.Marshal(loaded)
	fixture.Must(t, err)
	if diff := cmp.Diff(fixture.Decode[any](t, string(sample)), fixture.Decode[any](t, string(again))); diff != "" {
		t.Errorf("(-sample +read):\n%s", diff)
	}
}

func TestAConflictHasOneAlertAcrossRestartsUntilItIsOver(t *testing.T) {
	home := fixture.NewHome(t)
	fixture.Must(t, os.MkdirAll(home.Env.StateDir(), 0o700))
	cfg := config.Default(home.Env)
	cfg.Notify.On, cfg.Notify.Desktop, cfg.Notify.Tmux = []string{Conflict}, false, false
	cfg.Notify.Command = []string{"/bin/sh", "-c", "printf x >>~/alerts"}
	for i, step := range []struct {
		over bool
		want string
	}{{false, "x"}, {false, "x"}, {true, "xx"}} {
		n := New(home.Env, slog.New(slog.DiscardHandler))
		n.Configure(cfg)
		n.Follow(reconcile.Update{})
		n.ForgetConflicts(func([2]string) bool { return step.over })
		n.SendConflict(agent.Transition{}, checkouts.Collision{Worktrees: []string{"/a", "/b"}, Files: []string{"f"}})
		fixture.Eventually(t, "the alerts are "+step.want, func() bool {
			data, _ := os.ReadFile(home.Path("alerts"))
			return len(data) >= len(step.want)
		})
		n.Close(false)
		if got := home.Read("alerts"); got != step.want {
			t.Errorf("after daemon %d the alerts are %q, want %q", i, got, step.want)
		}
	}
}
