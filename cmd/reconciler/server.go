package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/install"
	"reconciler/install/service"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/notify"
	"reconciler/reconcile/wake"
)

// collectEvery spaces out the collections of dead records, unless an agent has just ended.
const collectEvery = time.Minute

// errUpgraded ends a daemon so that the new binary can take its place.
var errUpgraded = errors.New("the binary was replaced")

// server is the daemon: the loop, and what follows each of its passes.
type server struct {
	in         *invocation
	log        *slog.Logger
	interval   time.Duration // from the flag, or 0
	file       *daemon.ConfigFile
	supervisor *daemon.Supervisor
	binary     *daemon.Binary // nil unless it is a service
	program    install.Program
	loop       reconcile.Loop
	wake       func()

	// These follow from the config.
	cfg      *config.Config
	pass     *reconcile.Pass
	repairer *install.Repairer
	sinks    []sink

	heartbeat           daemon.Heartbeat
	beatAt, collectedAt time.Time // zero when one is due
}

func newServer(in *invocation, log *slog.Logger, interval time.Duration) *server {
	asked := make(chan struct{}, 1)
	s := &server{in: in, log: log, interval: interval, supervisor: daemon.NewSupervisor()}
	s.loop = reconcile.Loop{Pass: s.makePass, Wake: asked}
	s.wake = func() { wake.Offer(asked) }
	s.file = daemon.NewConfigFile(in.env, in.configFlag, s.wake)
	return s
}

// serve runs until the context ends.
func (s *server) serve(ctx context.Context, cfg *config.Config) error {
	claim, err := daemon.Acquire(s.in.env)
	if err != nil {
		return err
	}
	defer claim.Release()
	if s.program, err = install.Self(s.in.env, version); err != nil {
		return err
	}
	s.heartbeat = daemon.Heartbeat{Release: version, StartedAt: agent.Stamp(time.Now())}
	s.configure(cfg)
	defer s.closeSinks()
	alerts := notify.New(s.in.env.Get, s.log)
	defer alerts.Close()
	changes := daemon.Changes{Log: s.log}

	s.log.Info("started", "version", version, "pid", os.Getpid(), "interval", s.loop.Interval)
	for update := range wake.Updates(ctx, &s.loop, s.polling) {
		changes.Follow(update)
		alerts.Follow(update, alertSettings(s.cfg))
		for _, sink := range s.sinks {
			sink.Follow(update)
		}
		s.collect(update)
		if err := s.beat(claim, update); err != nil {
			return err
		}
		s.supervisor.Alive(summary(update))
		if s.upgraded(ctx) {
			return errUpgraded
		}
	}
	s.supervisor.Stopping()
	s.log.Info("stopped")
	return nil
}

func (s *server) configure(cfg *config.Config) {
	s.closeSinks()
	s.loop.Interval = s.supervisor.Bound(cmp.Or(s.interval, time.Duration(cfg.Interval)))
	cfg.Interval = config.Duration(s.loop.Interval)
	s.cfg, s.pass, s.sinks = cfg, newPass(cfg), sinks(cfg, s.log)
	s.repairer = install.NewRepairer(cfg, s.program)
	s.repairer.Wake, s.pass.Converge = s.wake, s.repair
	s.heartbeat.Interval, s.heartbeat.History, s.heartbeat.Folders = s.loop.Interval, cfg.History.Enabled, daemon.Folders(cfg)
}

func (s *server) closeSinks() {
	for _, sink := range s.sinks {
		sink.Close()
	}
}

func (s *server) makePass(ctx context.Context, now time.Time) reconcile.Snapshot {
	switch cfg, err := s.file.Reload(now); {
	case err != nil:
		s.log.Error("keeping the last good config", "error", err)
		s.heartbeat.ConfigError, s.beatAt = err.Error(), time.Time{}
	case cfg != nil:
		s.configure(cfg)
		s.log.Info("config reloaded", "path", cfg.Path)
		s.heartbeat.ConfigError, s.beatAt = "", time.Time{}
	}
	snapshot := s.pass.Run(ctx, now)
	snapshot.Folders = slices.Concat(snapshot.Folders, s.file.Paths(), s.repairer.Folders())
	return snapshot
}

// repair holds off while the config is changing: `uninstall` writes the toggle, then removes the hooks.
func (s *server) repair(ctx context.Context) []reconcile.Action {
	if s.file.Changing() {
		return nil
	}
	return s.repairer.Converge(ctx)
}

func (s *server) polling(cause error) {
	s.heartbeat.Polling, s.beatAt = "", time.Time{}
	if cause == nil {
		s.log.Info("everything is watched again")
		return
	}
	s.log.Warn("some changes are seen only by polling", "error", cause)
	s.heartbeat.Polling = cause.Error()
}

func (s *server) collect(update reconcile.Update) {
	if slices.ContainsFunc(update.Transitions, func(t agent.Transition) bool { return t.To == agent.Gone }) {
		s.collectedAt = time.Time{}
	}
	if time.Since(s.collectedAt) < collectEvery {
		return
	}
	s.collectedAt = time.Now()
	if err := collectRecords(s.cfg, s.collectedAt); err != nil {
		s.log.Warn("dead records are not being collected", "error", err)
	}
}

// beat fails only when this is no longer the one daemon. A full disk is no reason to stop alerting.
func (s *server) beat(claim *daemon.Claim, update reconcile.Update) error {
	// By the wall clock, so that a heartbeat is not stale after the machine has slept.
	if update.ObservedAt.Sub(s.beatAt).Abs() < daemon.BeatEvery && !claim.Lost() {
		return nil
	}
	s.beatAt, s.heartbeat.LastPass = update.ObservedAt, update.ObservedAt
	err := errors.Join(claim.Beat(s.heartbeat), daemon.TrimLog(s.in.stderr, service.LogPath(s.in.env)))
	if errors.Is(err, daemon.ErrRunning) {
		return err
	}
	if err != nil {
		s.log.Warn("the state folder cannot be written", "error", err)
	}
	return nil
}

func (s *server) upgraded(ctx context.Context) bool {
	if s.binary == nil {
		return false
	}
	replaced, err := s.binary.Replaced(ctx)
	if err != nil {
		s.log.Warn("the binary was replaced by one that does not run", "error", err)
	}
	if replaced {
		s.log.Info("restarting as the new binary")
	}
	return replaced
}

func summary(update reconcile.Update) string {
	return fmt.Sprintf("%s, %d waiting for you", table.Count(len(update.Settled), "agent"), daemon.Waiting(update.Settled))
}
