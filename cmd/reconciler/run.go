package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/config"
)

func runCommand() command {
	return command{
		name:    "run",
		summary: "Run the daemon in the foreground: repair, alerts, history, metrics",
		about: "A change to the config applies without a restart, as does SIGHUP. Exits 1 if a daemon is already running. " +
			"`reconciler service install` keeps it running for you.",
		examples: `reconciler run
reconciler run --interval 5s --log-format json`,
		setup: setupRun,
	}
}

func setupRun(in *invocation, flags *pflag.FlagSet) runner {
	interval := flags.Duration("interval", 0, "the `TIME` between passes, in place of the config's")
	level := flags.String("log-level", "info", "log from this `LEVEL` up: debug, info, warn or error")
	format := flags.String("log-format", "text", "the log's `FORMAT`: text or json")
	managed := flags.Bool("service", false, "as a service: wait out a broken config, yield to another daemon, follow upgrades")
	return func(ctx context.Context, _ []string) error {
		log, err := daemon.NewLog(in.stderr, *level, *format)
		if err != nil {
			return usagef("%w", err)
		}
		if flags.Changed("interval") && *interval < config.MinInterval {
			return usagef("--interval: must be at least %s", config.MinInterval)
		}
		if err := in.env.Check(); err != nil {
			return usagef("%w", err)
		}
		// A pass is short system calls. More threads only spin for work, and each holds memory of its own.
		runtime.GOMAXPROCS(1)
		debug.SetGCPercent(60) // the default lets a heap of 1 MiB grow to 4 between collections
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal ends a stop that hangs
		s := newServer(in, log, *interval)
		defer onHangUp(s.file.Force)()
		if *managed {
			return runAsService(ctx, s)
		}
		cfg, err := s.file.Load()
		if err != nil {
			return usagef("%w", err)
		}
		return s.serve(ctx, cfg)
	}
}

func onHangUp(do func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			do()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// runAsService fails only where a restart could help, since the manager answers every failure with one.
func runAsService(ctx context.Context, s *server) error {
	s.binary = daemon.WatchBinary(os.Args[0])
	cfg := awaitConfig(ctx, s.file, s.supervisor, s.log)
	if cfg == nil {
		return nil
	}
	err := s.serve(ctx, cfg)
	switch {
	case errors.Is(err, errUpgraded):
		return s.binary.Become(os.Args, s.in.env)
	case errors.Is(err, daemon.ErrRunning):
		s.log.Error("not started", "error", err)
		s.supervisor.Alive(err.Error()) // systemd takes an exit before readiness for a failure
		return nil
	}
	return err
}

// awaitConfig does not fall back on the defaults: they would undo toggles and lift [allow].
func awaitConfig(ctx context.Context, file *daemon.ConfigFile, supervisor *daemon.Supervisor, log *slog.Logger) *config.Config {
	cfg, err := file.Load()
	for cfg == nil {
		if err != nil {
			log.Error("waiting for a config that loads", "error", err)
		}
		supervisor.Alive("waiting for a config that loads")
		select {
		case <-ctx.Done():
			return nil
		case now := <-time.After(time.Second):
			cfg, err = file.Reload(now)
		}
	}
	return cfg
}
