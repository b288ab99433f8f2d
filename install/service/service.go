// Package service keeps the daemon running as a systemd user unit or a launchd agent.
//
// Neither platform's part depends on the one that we were built for, so both are tested on either.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/fileio"
)

// platform is one system's service manager.
type platform interface {
	path() string
	render(Spec) string
	// reach fails when this user has no manager.
	reach(context.Context) error
	active(context.Context) bool
	// start enables the service and starts it, in place of one that runs if restart is set.
	start(ctx context.Context, restart bool) error
	// stop stops and disables the service, and forget follows the removal of its file.
	stop(context.Context) error
	forget(context.Context) error
	logs() string
}

// Service is the daemon's place with a service manager.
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
func LogPath(env config.Env) string { return filepath.Join(env.StateDir(), "daemon.log") }

// Path returns where the unit or the plist goes.
func (s Service) Path() string { return s.path() }

// Text returns the unit or the plist.
func (s Service) Text(spec Spec) string { return s.render(spec) }

// Logs returns a command that shows the daemon's log.
func (s Service) Logs() string { return s.logs() }

// Installed reports whether the file is there.
func (s Service) Installed() bool {
	_, err := os.Stat(s.path())
	return err == nil
}

// Active reports whether the manager has the daemon running.
func (s Service) Active(ctx context.Context) bool { return s.active(ctx) }

// ErrNoManager says that this user has no service manager, as in most containers and over plain su.
var ErrNoManager = errors.New("no user service manager answers")

// Install writes, enables and starts the service. One that runs is restarted if its file changes,
// or if restart is set.
func (s Service) Install(ctx context.Context, spec Spec, restart bool) error {
	if err := s.reach(ctx); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoManager, err)
	}
	held, err := fileio.ReadOptional(s.path(), fileio.Small)
	if err != nil {
		return err
	}
	wanted, err := install.Owned{Content: []byte(s.render(spec))}.Converged(held)
	if err != nil {
		return fmt.Errorf("%s %w; move it away first", s.env.Abbreviate(s.path()), err)
	}
	// launchd does not make the folder for a log.
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.path()), 0o755), os.MkdirAll(s.env.StateDir(), 0o700)); err != nil {
		return err
	}
	if !bytes.Equal(held, wanted) {
		restart = true
		if err := fileio.Replace(s.path(), held, wanted, 0o644); err != nil {
			return err
		}
	}
	return s.start(ctx, restart)
}

// Uninstall stops the service and removes its file. It reports whether there was one.
func (s Service) Uninstall(ctx context.Context) (removed bool, err error) {
	held, err := fileio.ReadOptional(s.path(), fileio.Small)
	if err != nil {
		return false, err
	}
	if _, ours := install.MarkedVersion(held); held != nil && !ours {
		return false, fmt.Errorf("%s %w; left as it is", s.env.Abbreviate(s.path()), install.ErrNotOurs)
	}
	managed := s.reach(ctx) == nil
	if held == nil && (!managed || !s.active(ctx)) {
		return false, nil
	}
	if managed {
		if err := s.stop(ctx); err != nil {
			return false, err
		}
	}
	if held != nil {
		if err := fileio.Remove(s.path(), held); err != nil {
			return false, err
		}
	}
	if !managed {
		return true, nil
	}
	return true, s.forget(ctx)
}

// controlTimeout outlasts systemd's own 90 s for a start, so that its reason is the one shown.
const controlTimeout = 2 * time.Minute

// control runs a manager's own command.
func control(ctx context.Context, env config.Env, argv ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.WaitDelay = env, time.Second
	combined, err := cmd.CombinedOutput()
	output = strings.TrimSpace(string(combined))
	switch {
	case err == nil:
		return output, nil
	case output == "":
		return "", fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
	}
	return output, fmt.Errorf("%s: %s", strings.Join(argv, " "), output)
}
