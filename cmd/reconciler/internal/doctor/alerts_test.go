package doctor

import (
	"errors"
	"testing"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/follow/notify"
)

func TestNtfyAloneIsATargetForAlerts(t *testing.T) {
	cfg := &config.Config{}
	cfg.Notify.On = append(cfg.Notify.On, "needs_input")
	cfg.Notify.Ntfy.URL = "https://ntfy.example.com/agents"
	if check := AlertTargets(t.Context(), cfg, reconcile.Snapshot{}, true); check.Status != OK || check.Detail != "they go to: ntfy" {
		t.Errorf("got %+v", check)
	}
}

func TestEveryFailedTestAlertHasAFix(t *testing.T) {
	for _, target := range []string{"desktop", "tmux", "command", "ntfy"} {
		if check := Alerts([]notify.Trial{{Target: target, Err: errors.New("refused")}})[0]; check.Status != Error || check.Fix == "" {
			t.Errorf("got %+v", check)
		}
	}
}
