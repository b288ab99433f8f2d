package doctor

import (
	"testing"

	"reconciler/reconcile/follow/notify"
)

func TestAnAlertThatMayBeHiddenIsNotCalledSent(t *testing.T) {
	checks := Alerts([]notify.Trial{{Target: "desktop", IfUnseen: "allow it"}, {Target: "tmux"}})
	if hidden := checks[0]; hidden.Status != Warning || hidden.Fix != "allow it" || checks[1].Status != OK {
		t.Errorf("got %+v", checks)
	}
}
