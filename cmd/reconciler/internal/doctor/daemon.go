package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/install/service"
	"reconciler/reconcile/follow/metrics"
)

const reinstall = "run `reconciler service install` from this shell, or restart `reconciler run`"

// Daemon reports whether the daemon runs, and where it differs from this program and this shell.
func Daemon(ctx context.Context, cfg *config.Config, daemon heartbeat.Daemon, svc service.Service, release string) []Check {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	installed := svc.Installed()
	active := installed && svc.Active(ctx)
	checks := []Check{serviceCheck(cfg.Env, svc, installed, active, daemon.Running)}
	if cfg.Metrics.Textfile != "" {
		checks = append(checks, metricsCheck(cfg))
	}
	beat := daemon.Heartbeat
	if daemon.Fault != "" || beat != nil && beat.HistoryError != "" {
		fix := "make sure that " + cfg.Env.Abbreviate(cfg.Env.StateDir()) + " is writable and its disk is not full"
		checks = append(checks, Check{"daemon recording", Error, daemon.Failure(time.Now()), fix})
	}
	switch {
	case !daemon.Running:
		return append(checks, Check{"daemon", Skipped, "not running, so there is no repair, alerts, history or metrics", ""})
	case daemon.Fault != "":
		return checks // its heartbeat is out of date
	case beat == nil:
		return append(checks, Check{"daemon", Warning, fmt.Sprintf("pid %d has not finished a pass", daemon.PID), "see its log"})
	}
	checks = append(checks, heartbeatCheck(*beat, release, time.Now()))
	if beat.ConfigError != "" {
		checks = append(checks, Check{"daemon config", Warning, "it keeps an earlier config: " + beat.ConfigError, "correct the file"})
	}
	if beat.Refused != "" {
		checks = append(checks, Check{"daemon access", Warning, cfg.Env.Abbreviator()(beat.Refused), "change that setting, then restart the daemon"})
	}
	if beat.Polling != "" {
		checks = append(checks, Check{"daemon watches", Warning, "some changes are seen only by polling: " + beat.Polling,
			"raise that limit (on Linux, `ulimit -n`, fs.inotify.max_user_instances or max_user_watches)"})
	}
	return append(checks, foldersCheck(cfg, beat.Folders))
}

func serviceCheck(env config.Env, svc service.Service, installed, active, running bool) Check {
	const name = "service"
	path := env.Abbreviate(svc.Path())
	switch {
	case !installed:
		return Check{name, Skipped, "not installed; `reconciler service install` keeps the daemon running", ""}
	case !active:
		return Check{name, Warning, path + " is installed, but not running", "see `" + svc.Logs() + "`, then `reconciler service install`"}
	case !running:
		detail := "it runs, but not on " + env.Abbreviate(env.StateDir()) + ": it has another XDG_STATE_HOME, or waits for a config that loads"
		return Check{name, Warning, detail, "see `" + svc.Logs() + "`, then `reconciler service install`"}
	}
	return Check{name, OK, path, ""}
}

func metricsCheck(cfg *config.Config) Check {
	if err := metrics.Check(cfg.Metrics.Textfile); err != nil {
		return Check{"metrics", Warning, err.Error(), "set metrics.textfile to a new .prom file, in a folder that you can write to"}
	}
	return Check{"metrics", OK, cfg.Env.Abbreviate(cfg.Metrics.Textfile), ""}
}

func heartbeatCheck(beat heartbeat.Beat, release string, now time.Time) Check {
	detail := fmt.Sprintf("running as pid %d for %s, version %s, last heartbeat %s ago",
		beat.PID, table.Age(beat.StartedAt, now), beat.Release, table.Age(beat.LastPass, now))
	switch {
	case beat.Stalled(now):
		return Check{"daemon", Error, detail + ": it is stuck or stopped, or the state folder does not answer", "see its log, and restart it"}
	case beat.Release != release:
		return Check{"daemon", Warning, detail + "; this program is version " + release, reinstall}
	}
	return Check{"daemon", OK, detail, ""}
}

func foldersCheck(cfg *config.Config, theirs map[string][]string) Check {
	const name = "daemon folders"
	show := func(paths []string) string {
		short := make([]string, len(paths))
		for i, path := range paths {
			short[i] = cfg.Env.Abbreviate(path)
		}
		return cmp.Or(strings.Join(short, ", "), "none")
	}
	var differences []string
	ours := heartbeat.Folders(cfg)
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		// A tool that another version does not know is no disagreement about folders.
		if paths, known := theirs[key]; known && !slices.Equal(paths, ours[key]) {
			differences = append(differences, fmt.Sprintf("%s: the daemon has %s; this shell has %s", key, show(paths), show(ours[key])))
		}
	}
	if len(differences) > 0 {
		return Check{name, Warning, strings.Join(differences, "\n"), reinstall}
	}
	return Check{name, OK, "the same as this shell's", ""}
}
