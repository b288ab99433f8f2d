package doctor

import (
	"context"
	"runtime"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/follow/notify"
)

// AlertTargets reports whether the alerts of a running daemon have anywhere to go.
func AlertTargets(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot, running bool) Check {
	const name = "alerts"
	switch settings := cfg.Notify; {
	case len(settings.On) == 0, !settings.Desktop && !settings.Tmux && len(settings.Command) == 0 && settings.Ntfy.URL == "":
		return Check{name, Skipped, "turned off in [notify]", ""}
	case !running:
		return Check{name, Skipped, "only the daemon sends them", ""}
	}
	targets := notify.Reachable(ctx, cfg)
	if len(targets) == 0 {
		return Check{name, Warning, "they have nowhere to go: no desktop notifications, no attached tmux, no ntfy topic and no command",
			"start a notification server, attach to tmux, or set notify.ntfy.url or notify.command; `on = []` under [notify] turns alerts off"}
	}
	detail := "they go to: " + strings.Join(targets, ", ")
	if runtime.GOOS == "darwin" && cfg.Notify.Desktop {
		detail += "; macOS may hide the desktop's, so try `reconciler doctor --test-alert`"
	}
	if !snapshot.MutedUntil.IsZero() {
		detail += "; muted for another " + table.Span(snapshot.MutedUntil.Sub(snapshot.ObservedAt))
	}
	return Check{name, OK, detail, ""}
}
