package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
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
	interval := durationFlag(flags, "interval", 0, "the `DURATION` between passes, in place of the config's")
	level := flags.String("log-level", "info", "log from this `LEVEL` up: debug, info, warn or error")
	format := flags.String("log-format", "text", "the log's `FORMAT`: text or json")
	managed := flags.Bool("service", false, "as a service: wait out a broken config, yield to another daemon, follow upgrades")
	return func(ctx context.Context, _ []string) error {
		output := daemon.NewLogWriter(in.stderr)
		defer output.Flush(time.Second / 2)
		log, err := daemon.NewLog(output, *level, *format)
		if err != nil {
			return usagef("%w", err)
		}
		if flags.Changed("interval") && *interval < config.MinInterval {
			return usagef("--interval: must be at least %s", config.MinInterval)
		}
		if err := in.env.Check(); err != nil {
			return usagef("%w", err)
		}
		daemon.Tune()
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		exitAfterSignal(5*time.Second, os.Interrupt, syscall.SIGTERM)
		// A closed log must not kill the daemon. Unlike signal.Ignore, this is not inherited by children.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		d := daemon.Daemon{
			Env: in.env, ConfigFlag: in.configFlag, Version: version, Interval: *interval, Service: *managed,
			Log: log, LogWriter: output,
		}
		err = d.Run(ctx)
		if _, bad := errors.AsType[daemon.ConfigError](err); bad {
			return usagef("%w", err)
		}
		return err
	}
}
