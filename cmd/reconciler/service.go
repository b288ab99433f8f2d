package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/setup"
	"reconciler/config"
	"reconciler/install/service"
)

func serviceCommand() command {
	return command{
		name:    "service",
		args:    "install|uninstall|status|print",
		summary: "Keep the daemon running, with systemd or launchd",
		about: "install writes, enables and starts a user service that has this shell's PATH and folder overrides; " +
			"run it again after changing those. status exits 1 unless the daemon is running and well.",
		examples: `reconciler service install
reconciler service status
reconciler service print --platform darwin`,
		setup: setupService,
	}
}

func setupService(in *invocation, flags *pflag.FlagSet) runner {
	platform := flags.String("platform", runtime.GOOS, "for print: the `SYSTEM`, linux or darwin")
	return func(ctx context.Context, args []string) error {
		verbs := map[string]func(context.Context, *invocation, service.Service) error{
			"install": installService, "uninstall": uninstallService, "status": serviceStatus, "print": printService,
		}
		if len(args) != 1 || verbs[args[0]] == nil {
			return usagef("service takes one of install, uninstall, status, print")
		}
		if flags.Changed("platform") && args[0] != "print" {
			return usagef("--platform is only for `service print`")
		}
		if err := in.env.Check(); err != nil {
			return usagef("%w", err)
		}
		svc, err := service.For(*platform, in.env)
		if err != nil {
			return usagef("--platform: %w", err)
		}
		return verbs[args[0]](ctx, in, svc)
	}
}

func printService(_ context.Context, in *invocation, svc service.Service) error {
	spec, err := in.installation().ServiceSpec()
	if err != nil {
		return err
	}
	return in.print(svc.Text(spec))
}

func installService(ctx context.Context, in *invocation, svc service.Service) error {
	return in.installation().InstallService(ctx, svc)
}

func uninstallService(ctx context.Context, in *invocation, svc service.Service) error {
	removed, err := svc.Uninstall(ctx)
	if err != nil {
		return err
	}
	message := "The service is not installed.\n"
	if removed {
		message = "The service is removed. Hooks and history stay; `reconciler uninstall` removes the hooks.\n"
	}
	if left := heartbeat.Find(in.env); left.Running {
		message += fmt.Sprintf("A daemon is still running (pid %d).\n", left.PID)
	}
	return in.print(message)
}

func daemonChecks(ctx context.Context, cfg *config.Config) []doctor.Check {
	return doctor.Daemon(ctx, cfg, heartbeat.Find(cfg.Env), setup.LocalService(cfg.Env), version)
}

func serviceStatus(ctx context.Context, in *invocation, svc service.Service) error {
	cfg, _ := in.configOrDefault() // the checks include the daemon's own config error
	daemon := heartbeat.Find(in.env)
	report := doctor.Report{Checks: doctor.Daemon(ctx, cfg, daemon, svc, version)}
	if err := in.print(report.ChecksText(in.screen())); err != nil {
		return err
	}
	if daemon.Heartbeat == nil || report.Has(doctor.Error) {
		return errReported
	}
	return nil
}
