// Package service keeps the daemon running as a systemd user unit or a launchd agent.
//
// The code for both builds on either system, so both are tested on either.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
	"reconciler/reconcile/system/subprocess"
)

// platform is one system's service manager.
type platform interface {
	// Path returns where the unit or the plist goes.
	Path() string
	// Text returns the unit or the plist.
	Text(Spec) string
	// Logs returns a command that shows the daemon's log.
	Logs() string
	// Active reports whether the manager has the daemon running.
	Active(context.Context) bool
	// ping fails when this user has no manager.
	ping(context.Context) error
	// start enables the service and starts it. If restart is set, it restarts a running one.
	start(ctx context.Context, restart bool) error
	// stop stops and disables the service.
	stop(context.Context) error
	// unload tells the manager that the service's file has been removed.
	unload(context.Context) error
}

// Service is the daemon's entry in a service manager.
type Service struct {
	env config.Env
	platform
}

// For returns the service on a system, "linux" or "darwin".
func For(system string, env config.Env) (Service, error) {
	switch system {
	case "linux":
		return Service{env, systemd{env}}, nil
	case "darwin":
		return Service{env, launchd{env}}, nil
	}
	return Service{}, fmt.Errorf("%q is neither linux nor darwin", system)
}

// LogPath returns where the daemon's log goes when the manager keeps none itself.
func LogPath(env config.Env) string { return statedir.DaemonLog.In(env.StateDir()) }

// Installed reports whether the file is there.
func (s Service) Installed() bool {
	_, err := os.Stat(s.Path())
	return err == nil
}

// ErrNoManager says that this user has no service manager, as in most containers and over plain su.
var ErrNoManager = errors.New("no user service manager answers")

// Available returns ErrNoManager, with its cause, unless this user has a service manager.
func (s Service) Available(ctx context.Context) error {
	if err := s.ping(ctx); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoManager, err)
	}
	return nil
}

// Install writes, enables and starts the service. One that runs is restarted if its file changes,
// or if restart is set.
func (s Service) Install(ctx context.Context, spec Spec, restart bool) error {
	if err := s.Available(ctx); err != nil {
		return err
	}
	held, err := fileio.ReadOptional(s.Path(), fileio.Small)
	if err != nil {
		return err
	}
	wanted, err := install.Owned{Content: []byte(s.Text(spec))}.Converged(held)
	if err != nil {
		return fmt.Errorf("%s %w; move it away first", s.env.Abbreviate(s.Path()), err)
	}
	// launchd does not make the folder for a log.
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.Path()), 0o755), os.MkdirAll(s.env.StateDir(), 0o700)); err != nil {
		return err
	}
	if !bytes.Equal(held, wanted) {
		restart = true
		if err := fileio.Replace(s.Path(), held, wanted, 0o644); err != nil {
			return err
		}
	}
	return s.start(ctx, restart)
}

// Uninstall stops the service and removes its file. It reports whether there was one.
func (s Service) Uninstall(ctx context.Context) (removed bool, err error) {
	held, err := fileio.ReadOptional(s.Path(), fileio.Small)
	if err != nil {
		return false, err
	}
	if _, ours := install.MarkedVersion(held); held != nil && !ours {
		return false, fmt.Errorf("%s %w; left as it is", s.env.Abbreviate(s.Path()), install.ErrNotOurs)
	}
	managed := s.ping(ctx) == nil
	if held == nil && (!managed || !s.Active(ctx)) {
		return false, nil
	}
	if managed {
		if err := s.stop(ctx); err != nil {
			return false, err
		}
	}
	if held != nil {
		if err := fileio.Remove(s.Path(), held); err != nil {
			return false, err
		}
	}
	if !managed {
		return true, nil
	}
	return true, s.unload(ctx)
}

// controlTimeout is longer than systemd's own 90 s for a start, so that its reason is the one shown.
const controlTimeout = 2 * time.Minute

// control runs a manager's own command.
func control(ctx context.Context, env config.Env, argv ...string) (output string, err error) {
	return subprocess.Command{Argv: argv, Name: strings.Join(argv, " "), Env: env, Timeout: controlTimeout, Terminal: subprocess.Foreground}.Output(ctx)
}
