package main

import (
	"os"
	"slices"
	"strings"

	"reconciler/hack/fixture"
	"reconciler/reconcile/follow/notify"
)

// inherit passes on those of the user's variables that are set.
func inherit(home *fixture.Home, names ...string) {
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			home.Env = append(home.Env, name+"="+value)
		}
	}
}

func checkNotification(r *run) {
	home := r.home()
	inherit(home, "PATH", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
	cfg := home.Config()
	if !slices.Contains(notify.Reachable(r.ctx, cfg), "desktop") {
		r.Skipf("no notification server answers on the session bus")
	}
	for _, trial := range notify.Try(r.ctx, cfg, "smoke") {
		fixture.Must(r, trial.Err)
		if trial.IfUnseen != "" {
			r.end(look, "macOS does not say whether it showed the alert; "+strings.ReplaceAll(trial.IfUnseen, "\n", " "))
		}
	}
}
