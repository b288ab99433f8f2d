package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/install"
	"reconciler/install/service"
	"reconciler/reconcile/agent"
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

func serviceSpec(in *invocation) (service.Spec, error) {
	cfg, err := in.config()
	if err != nil {
		return service.Spec{}, err
	}
	program, err := install.Self(in.env, version)
	if err != nil {
		return service.Spec{}, err
	}
	return service.NewSpec(cfg, in.configFlag, program)
}

func printService(_ context.Context, in *invocation, svc service.Service) error {
	spec, err := serviceSpec(in)
	if err != nil {
		return err
	}
	return in.print(svc.Text(spec))
}

func installService(ctx context.Context, in *invocation, svc service.Service) error {
	spec, err := serviceSpec(in)
	if err != nil {
		return err
	}
	if err := checkNoOtherDaemon(ctx, in.env, svc); err != nil {
		return err
	}
	before := heartbeat.Find(in.env)
	err = svc.Install(ctx, spec, before.Heartbeat == nil || before.Heartbeat.Release != version)
	if errors.Is(err, service.ErrNoManager) {
		return fmt.Errorf("%w\nNothing was installed. Have your own supervisor, tmux or login script run `reconciler run`,\n"+
			"or do without: only repair, alerts, history and metrics need the daemon", err)
	}
	if err != nil {
		return err
	}
	// launchd does not wait for a first pass, as systemd does.
	for began := time.Now(); heartbeat.Find(in.env).Heartbeat == nil; time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			return fmt.Errorf("the service is installed, but has made no pass; see `%s`", svc.Logs())
		}
	}
	return in.print(fmt.Sprintf("The service is running, from %s\nIts log: %s\n",
		agent.Printable(in.env.Abbreviate(svc.Path())), agent.Printable(svc.Logs())))
}

// checkNoOtherDaemon fails if a daemon runs that the service manager did not start.
func checkNoOtherDaemon(ctx context.Context, env config.Env, svc service.Service) error {
	if found := heartbeat.Find(env); found.Running && !svc.Active(ctx) {
		return otherDaemonError(found)
	}
	return nil
}

func otherDaemonError(found heartbeat.Daemon) error {
	return fmt.Errorf("a daemon that is not the service is running (pid %d); stop it, then try again", found.PID)
}

// localService is the service on this system.
func localService(env config.Env) service.Service {
	svc, _ := service.For(runtime.GOOS, env) // we build for no other system
	return svc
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
	return doctor.Daemon(ctx, cfg, heartbeat.Find(cfg.Env), localService(cfg.Env), version)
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
