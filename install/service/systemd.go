package service

import (
	"context"
	"strings"

	"reconciler/config"
	"reconciler/resources"
)

const unit = "reconciler.service"

type systemd struct{ env config.Env }

func (s systemd) Path() string { return s.env.Expand("$XDG_CONFIG_HOME/systemd/user/" + unit) }

func (systemd) Logs() string { return "journalctl --user -u reconciler" }

func (systemd) Text(spec Spec) string {
	argv := spec.Argv
	// systemd refuses a program whose path has any of these, however it is quoted.
	if strings.ContainsAny(argv[0], "\"'\\$*?[\n\t\x7f") {
		argv = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, argv...)
	}
	var words, environment []string
	for _, arg := range argv {
		// Only command lines expand variables.
		words = append(words, unitWord(strings.ReplaceAll(arg, "$", "$$")))
	}
	for _, variable := range spec.Env {
		environment = append(environment, "Environment="+unitWord(variable))
	}
	return strings.NewReplacer(
		"__COMMAND__", strings.Join(words, " "), "__ENVIRONMENT__", strings.Join(environment, "\n"),
	).Replace(resources.SystemdUnit)
}

// unitWord quotes text as systemd.syntax(7) specifies, and keeps % from starting a specifier.
func unitWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\t", `\t`).Replace(text) + `"`
}

func (s systemd) control(ctx context.Context, args ...string) error {
	_, err := control(ctx, s.env, append([]string{"systemctl", "--user"}, args...)...)
	return err
}

func (s systemd) ping(ctx context.Context) error {
	return s.control(ctx, "show", "--property=Version")
}

func (s systemd) Active(ctx context.Context) bool { return s.control(ctx, "is-active", unit) == nil }

func (s systemd) start(ctx context.Context, restart bool) error {
	// Enabling by path links the unit in, even if the manager's XDG_CONFIG_HOME is not the shell's.
	if err := s.control(ctx, "enable", s.Path()); err != nil {
		return err
	}
	if err := s.control(ctx, "daemon-reload"); err != nil {
		return err
	}
	if restart {
		return s.control(ctx, "restart", unit)
	}
	return s.control(ctx, "start", unit)
}

func (s systemd) stop(ctx context.Context) error {
	// Both fail for a unit that the manager has not loaded, which is as good as stopped.
	_ = s.control(ctx, "disable", unit)
	if err := s.control(ctx, "stop", unit); err != nil && s.Active(ctx) {
		return err
	}
	return nil
}

func (s systemd) unload(ctx context.Context) error {
	_ = s.control(ctx, "reset-failed", unit) // fails unless it had failed
	return s.control(ctx, "daemon-reload")
}
