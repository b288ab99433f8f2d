package setup

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/install"
	"reconciler/install/service"
	"reconciler/reconcile/agent"
)

// ServiceSpec says how the service is to run this program.
func (in *Installation) ServiceSpec() (service.Spec, error) {
	cfg, err := in.LoadConfig()
	if err != nil {
		return service.Spec{}, err
	}
	program, err := install.Self(in.Env, in.Release)
	if err != nil {
		return service.Spec{}, err
	}
	return service.NewSpec(cfg, in.ConfigFlag, program)
}

// InstallService starts the service, and waits for its first pass.
func (in *Installation) InstallService(ctx context.Context, svc service.Service) error {
	spec, err := in.ServiceSpec()
	if err != nil {
		return err
	}
	if err := checkNoOtherDaemon(ctx, in.Env, svc); err != nil {
		return err
	}
	before := heartbeat.Find(in.Env)
	err = svc.Install(ctx, spec, before.Heartbeat == nil || before.Heartbeat.Release != in.Release)
	if errors.Is(err, service.ErrNoManager) {
		return fmt.Errorf("%w\nNothing was installed. Have your own supervisor, tmux or login script run `reconciler run`,\n"+
			"or do without: only repair, alerts, history and metrics need the daemon", err)
	}
	if err != nil {
		return err
	}
	// launchd does not wait for a first pass, as systemd does.
	for began := time.Now(); heartbeat.Find(in.Env).Heartbeat == nil; time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			return fmt.Errorf("the service is installed, but has made no pass; see `%s`", svc.Logs())
		}
	}
	return in.Print(fmt.Sprintf("The service is running, from %s\nIts log: %s\n",
		agent.Printable(in.Env.Abbreviate(svc.Path())), agent.Printable(svc.Logs())))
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

// LocalService is the service on this system.
func LocalService(env config.Env) service.Service {
	svc, _ := service.For(runtime.GOOS, env) // we build for no other system
	return svc
}
