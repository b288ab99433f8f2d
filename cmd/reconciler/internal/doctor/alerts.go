package doctor

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/notify"
)

// AlertTargets reports whether the alerts of a running daemon have anywhere to go, and whether the
// last one got there. A target that this shell cannot reach either, such as a server's desktop, is left out.
func AlertTargets(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot, running bool) Check {
	const name = "alerts"
	settings := cfg.Notify
	switch {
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
	var problems, fixes []string
	failures := notify.Failures(cfg.Env)
	for _, target := range targets {
		if failure, failed := failures[target]; failed {
			age := table.Age(failure.Time, snapshot.ObservedAt)
			problems = append(problems, fmt.Sprintf("the last alert for %s, %s ago, was not delivered: %s", target, age, agent.Printable(failure.Error)))
			fixes = append(fixes, alertFix(target))
		}
	}
	if len(problems) > 0 {
		return Check{name, Warning, strings.Join(problems, "\n"), strings.Join(fixes, "; ") + ". This warning ends when the daemon next delivers one"}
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

// Alerts reports how a test alert fared.
func Alerts(trials []notify.Trial) []Check {
	if len(trials) == 0 {
		return []Check{{"alert", Error, "there is nowhere to send it", "set notify.desktop, notify.command or notify.ntfy.url, or attach to tmux"}}
	}
	var checks []Check
	for _, trial := range trials {
		check := Check{trial.Target + " alert", OK, "sent", ""}
		if trial.Err != nil {
			check.Status, check.Detail, check.Fix = Error, trial.Err.Error(), alertFix(trial.Target)
		} else if trial.IfUnseen != "" {
			check.Status, check.Detail, check.Fix = Warning, "handed to macOS, which does not say whether it was shown", trial.IfUnseen
		}
		checks = append(checks, check)
	}
	return checks
}

func alertFix(target string) string {
	return map[string]string{
		notify.Desktop:    "run it in a desktop session with a notification server, or set notify.desktop = false",
		notify.Tmux:       "check that `tmux list-clients` works in this shell, or set notify.tmux = false",
		notify.OwnCommand: "correct notify.command",
		notify.Ntfy:       "check url and token_file under [notify.ntfy], and that this machine can reach the server",
	}[target]
}
