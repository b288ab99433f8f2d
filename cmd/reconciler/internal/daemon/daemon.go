// Package daemon is `reconciler run`: the pass in a loop, and the followers that take each result.
//
// The loop only reloads the config and runs passes. Repair, the journal and everything else that
// waits on a disk or a program runs in the background, so that none of it delays an alert.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/install"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/follow/fleet"
	"reconciler/reconcile/follow/metrics"
	"reconciler/reconcile/follow/notify"
	"reconciler/reconcile/system/macos"
	"reconciler/reconcile/wake"
)

// ConfigError is the error of Run for a config that does not load.
type ConfigError struct{ error }

// Daemon runs the loop. Set its exported fields, then call Run once.
type Daemon struct {
	Env        config.Env
	ConfigFlag string
	Version    string
	Interval   time.Duration // overrides the config's, unless it is 0
	// Service makes it wait for a valid config, yield to another daemon and follow upgrades.
	Service   bool
	Log       *slog.Logger
	LogWriter *LogWriter // the one behind Log

	binary     fs.FileInfo // as it was at the start
	file       *configFile
	supervisor *supervisor
	loop       reconcile.Loop
	interval   time.Duration // between passes, unless it rests
	// mayRest is false if the user has chosen an interval, and polling while a watch is refused.
	mayRest, polling bool
	wake             func()
	backend          *app.Backend
	pass             func(context.Context, time.Time) reconcile.Snapshot
	page             *page
	followers        followers
	heartbeat        *heartbeatWriter
	repair           *repair
}

// newFollowers lists everything that follows a pass. stop ends the loop with a cause.
func (d *Daemon) newFollowers(ctx context.Context, lock *heartbeat.Lock, program install.Program, stop func(error)) followers {
	d.heartbeat = newHeartbeatWriter(lock, d.Version, d.Log, stop)
	d.repair = &repair{ctx: ctx, program: program, configChanging: d.file.changing.Load, wake: d.wake}
	notifier := notify.New(d.Env, d.Log)
	notifier.Jump = jumpOnClick
	d.page = &page{log: d.Log, announce: func(address string) { d.heartbeat.edit(func(h *heartbeat.Beat) { h.Page = address }) }}
	all := followers{
		notifier,
		newConflicts(notifier, d.Log),
		&changeLog{log: d.Log, failedAt: map[string]time.Time{}},
		fleet.NewPublisher(d.Log, func(fault string) { d.heartbeat.edit(func(h *heartbeat.Beat) { h.FleetError = fault }) }),
		inBackground(metrics.New(d.Log)),
		inBackground(d.heartbeat),
		inBackground(d.repair),
		inBackground(d.page),
		inBackground(&health{ctx: ctx, log: d.Log, program: program}),
		inBackground(&marksKeeper{inbox: inbox.Open(d.Env.StateDir()), log: d.Log}),
		d.newSessionKeeper(),
		inBackground(&collector{collect: observers.CollectRecords, log: d.Log}),
		inBackground(&usageIndexer{ctx: ctx, program: program.Path, configFlag: d.ConfigFlag, log: d.Log}),
	}
	if d.Service {
		all = append(all, inBackground(&upgrader{ctx, os.Args[0], d.binary, d.Log, stop}))
	}
	return all
}

// Run runs the daemon until the context ends. SIGHUP reloads the config.
func (d *Daemon) Run(ctx context.Context) error {
	requests := make(chan struct{}, 1)
	d.loop = reconcile.Loop{Pass: d.runPass, Wake: requests}
	d.wake = func() { wake.Offer(requests) }
	d.file = &configFile{env: d.Env, flag: d.ConfigFlag, wake: d.wake}
	d.supervisor = newSupervisor()
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		for range hangUps {
			d.file.force()
		}
	}()
	if d.Service {
		return d.runService(ctx)
	}
	cfg, err := d.file.load()
	if err != nil {
		return ConfigError{err}
	}
	return d.serve(ctx, cfg)
}

// runService fails only where a restart could help, since the service manager restarts it after any failure.
func (d *Daemon) runService(ctx context.Context) error {
	d.binary, _ = os.Stat(os.Args[0])
	// The defaults are no substitute for a broken config: they would undo toggles and lift [allow].
	cfg, err := d.file.load()
	for cfg == nil {
		if err != nil {
			d.Log.Error("waiting for a config that loads", "error", macos.ExplainRead("", err))
		}
		d.supervisor.alive("waiting for a config that loads")
		select {
		case <-ctx.Done():
			return nil
		case now := <-time.After(time.Second):
			cfg, err = d.file.reload(now)
		}
	}
	err = d.serve(ctx, cfg)
	switch {
	case errors.Is(err, errUpgraded):
		d.LogWriter.Flush(time.Second)
		// The process id stays the same, so the service manager sees no restart.
		return fmt.Errorf("starting %s: %w", os.Args[0], syscall.Exec(os.Args[0], os.Args, d.Env))
	case errors.Is(err, heartbeat.ErrRunning):
		d.Log.Error("not started", "error", err)
		d.supervisor.alive(err.Error()) // systemd takes an exit before readiness for a failure
		return nil
	}
	return err
}

func (d *Daemon) serve(ctx context.Context, cfg *config.Config) error {
	lock := &heartbeat.Lock{Env: d.Env}
	if err := lock.Acquire(); err != nil {
		return err
	}
	defer lock.Release()
	program, err := install.Self(d.Env, d.Version)
	if err != nil {
		return err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d.followers = d.newFollowers(running, lock, program, stop)
	d.configure(cfg)

	d.Log.Info("started", "version", d.Version, "pid", os.Getpid(), "interval", d.interval)
	for update := range wake.Updates(running, &d.loop, d.notePolling) {
		d.followers.Follow(update)
		d.backend.Feed.Publish(update)
		d.loop.Interval = d.waitAfter(update)
		if dropped := d.LogWriter.Flush(10 * time.Millisecond); dropped > 0 {
			d.Log.Error("log lines were dropped while the log was not read", "lines", dropped)
		}
		d.supervisor.alive(fmt.Sprintf("%s, %d waiting for you", table.Count(len(update.Settled), "agent"), countWaiting(update.Settled)))
	}
	if err := context.Cause(running); ctx.Err() == nil {
		d.followers.Close(true) // the new binary, or another daemon, takes over
		return err
	}
	d.supervisor.stopping()
	d.followers.Close(false)
	d.Log.Info("stopped")
	return nil
}

// waitAfter returns the time until the next pass, unless an event brings that forward.
func (d *Daemon) waitAfter(update reconcile.Update) time.Duration {
	if !d.mayRest || d.polling || d.backend.Feed.Watched() {
		return d.interval
	}
	return max(d.interval, d.supervisor.limit(restFor(update)))
}

func (d *Daemon) configure(cfg *config.Config) {
	d.mayRest = d.Interval == 0 && cfg.Interval == config.DefaultInterval
	d.interval = d.supervisor.limit(cmp.Or(d.Interval, time.Duration(cfg.Interval)))
	cfg.Interval = config.Duration(d.interval)
	if d.backend == nil {
		d.backend = app.New(cfg, d.Version)
		d.backend.Feed = &app.Feed{Wake: d.wake}
	}
	d.backend = d.backend.Reconfigured(cfg)
	d.pass = d.backend.LoopPass(app.Query{Usage: needsUsage(cfg), Activity: slices.Contains(cfg.Notify.On, notify.Stuck), PullRequests: true})
	d.page.backend.Store(d.backend)
	d.followers.Configure(cfg)
}

// needsUsage reports whether anything that is turned on needs the agents' usage.
func needsUsage(cfg *config.Config) bool {
	return slices.Contains(cfg.Notify.On, notify.ContextFull) || slices.Contains(cfg.Notify.On, notify.Limited) ||
		slices.Contains(cfg.Notify.On, notify.Stuck) || slices.Contains(cfg.Notify.On, notify.Budget) ||
		slices.Contains(cfg.Notify.On, notify.LimitLifted) || cfg.Sessions.ContinueAfterLimit ||
		cfg.Metrics.Textfile != "" || cfg.Fleet.URL != "" && cfg.Fleet.Usage
}

func (d *Daemon) runPass(ctx context.Context, now time.Time) reconcile.Snapshot {
	cfg, err := d.file.reload(now)
	switch {
	case err != nil:
		d.Log.Error("keeping the last good config", "error", err)
		d.heartbeat.edit(func(h *heartbeat.Beat) { h.ConfigError = err.Error() })
	case cfg != nil:
		d.configure(cfg)
		d.Log.Info("config reloaded", "path", cfg.Path)
		d.heartbeat.edit(func(h *heartbeat.Beat) { h.ConfigError = "" })
	}
	snapshot := d.pass(ctx, now)
	actions, folders := d.repair.results()
	snapshot.Actions, snapshot.Folders = actions, slices.Concat(snapshot.Folders, d.file.paths(), folders, []string{heartbeat.LockPath(d.Env)})
	return snapshot
}

func (d *Daemon) notePolling(cause error) {
	d.polling = cause != nil
	if cause == nil {
		d.Log.Info("everything is watched again")
	} else {
		d.Log.Warn("some changes are seen only by polling", "error", cause)
	}
	d.heartbeat.edit(func(h *heartbeat.Beat) { h.Polling = errorText(cause) })
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
