package service

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/resources"
)

const label = "local.reconciler"

type launchd struct{ env config.Env }

func (l launchd) Path() string { return l.env.Expand("~/Library/LaunchAgents/" + label + ".plist") }

func (l launchd) Logs() string { return "tail " + install.Quote(LogPath(l.env)) }

// Text writes every path out, since launchd expands neither ~ nor variables.
func (l launchd) Text(spec Spec) string {
	var arguments, environment []string
	for _, arg := range spec.Argv {
		arguments = append(arguments, "\t\t<string>"+xmlText(arg)+"</string>")
	}
	for _, variable := range spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		environment = append(environment, "\t\t<key>"+xmlText(name)+"</key>", "\t\t<string>"+xmlText(value)+"</string>")
	}
	return strings.NewReplacer(
		"__LABEL__", label, "__LOG__", xmlText(LogPath(l.env)),
		"__COMMAND__", strings.Join(arguments, "\n"), "__ENVIRONMENT__", strings.Join(environment, "\n"),
	).Replace(resources.LaunchdAgent)
}

func xmlText(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}

// domain is the user's login session, the only one that can show notifications.
func domain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func target() string { return domain() + "/" + label }

func (l launchd) control(ctx context.Context, args ...string) error {
	_, err := control(ctx, l.env, append([]string{"launchctl"}, args...)...)
	return err
}

func (l launchd) ping(ctx context.Context) error { return l.control(ctx, "print", domain()) }

func (l launchd) loaded(ctx context.Context) bool { return l.control(ctx, "print", target()) == nil }

func (l launchd) Active(ctx context.Context) bool {
	output, err := control(ctx, l.env, "launchctl", "print", target())
	return err == nil && strings.Contains(output, "state = running")
}

// start unloads first: launchd reads a plist only when it is loaded.
func (l launchd) start(ctx context.Context, restart bool) error {
	if !restart && l.Active(ctx) {
		return nil
	}
	if err := l.stop(ctx); err != nil {
		return err
	}
	if err := l.control(ctx, "enable", target()); err != nil {
		return err
	}
	return l.control(ctx, "bootstrap", domain(), l.Path())
}

// stop waits, since bootout can return before the job is gone, and bootstrap fails until it is.
func (l launchd) stop(ctx context.Context) error {
	const timeout = 30 * time.Second
	if !l.loaded(ctx) {
		return nil
	}
	bootoutErr := l.control(ctx, "bootout", target())
	for began := time.Now(); l.loaded(ctx); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) >= timeout {
			return cmp.Or(bootoutErr, fmt.Errorf("launchd still has %s after %s", target(), timeout))
		}
	}
	return nil
}

func (launchd) unload(context.Context) error { return nil }
