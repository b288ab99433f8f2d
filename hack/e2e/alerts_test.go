//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/model"
)

// A desktop is a real notification server, on a session bus and an X server of its own.
type desktop struct {
	m     *machine
	dunst *terminal
}

func (m *machine) desktop() desktop {
	m.Helper()
	m.need("Xvfb", "dbus-daemon", "dbus-send", "dunst")
	// With these flags Xvfb has only an abstract socket, in our private network, and leaves nothing in /tmp.
	const display = ":77"
	x := m.terminal(m.home)
	x.shell("Xvfb " + display + " -nolisten unix -displayfd 1 | sed 's/^/display=/'")
	x.await("display=77")

	bus := m.terminal(m.home)
	address := "unix:path=" + os.Getenv("XDG_RUNTIME_DIR") + "/bus"
	m.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	bus.shell("dbus-daemon --session --print-address --address " + address)
	bus.await("guid=")

	dunst := m.terminal(m.home, "DISPLAY="+display, "DBUS_SESSION_BUS_ADDRESS="+address)
	dunst.shell("dunst -print")
	// Not dunstctl: a call that came too early would make the bus start a second dunst.
	m.until(func() error {
		return exec.Command("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/",
			"org.freedesktop.DBus.GetNameOwner", "string:org.freedesktop.Notifications").Run()
	})
	return desktop{m, dunst}
}

var printedAlert = regexp.MustCompile(`summary: '(.*)'\s+body: '(.*)'`)

// expectAlerts waits until these are all the alerts that dunst has ever had.
func (d desktop) expectAlerts(want ...string) {
	d.m.Helper()
	d.m.until(func() error {
		var got []string
		printed := d.m.run("tmux", "capture-pane", "-p", "-J", "-S", "-", "-t", d.dunst.pane)
		for _, alert := range printedAlert.FindAllStringSubmatch(printed, -1) {
			got = append(got, alert[1]+": "+alert[2])
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("dunst has had %q, want %q", got, want)
		}
		return nil
	})
}

func (d desktop) expectOnScreen(want int) {
	d.m.Helper()
	d.m.until(func() error {
		if got := d.m.run("dunstctl", "count", "displayed"); got != fmt.Sprint(want) {
			return fmt.Errorf("dunst shows %s alerts, want %d", got, want)
		}
		return nil
	})
}

// awaitEvent waits until `reconciler events` ends with a line that has these fields: the daemon has seen the state.
func (t *terminal) awaitEvent(fields ...string) {
	t.m.Helper()
	t.m.until(func() error {
		lines := strings.Split(t.screen(), "\n")
		last := lines[len(lines)-1]
		if slices.ContainsFunc(fields, func(field string) bool { return !strings.Contains(last, field) }) {
			return fmt.Errorf("the last event is %s, want %q in it", last, fields)
		}
		return nil
	})
}

func TestAlerts(t *testing.T) {
	isolated(t, func(m *machine) {
		const (
			permission = "app (claude) needs permission: acme/app (main)"
			finished   = "app (claude) finished: acme/app (main)"
			failed     = "app (claude) failed: acme/app (main)"
		)
		desktop := m.desktop()
		m.configure("[notify]\nmin_turn_secs = 0\n")
		term, _ := startClaude(m, claude)
		daemon := m.terminal(m.home)
		daemon.shell("reconciler run")
		daemon.await("started")
		events := m.terminal(m.home)
		events.shell("reconciler events --since 1h")
		events.awaitEvent(`"to":"idle"`)

		build := m.longCommand()
		term.prompt("first RUN " + build.line)
		term.await(claude.permission)
		desktop.expectAlerts(permission)
		desktop.expectOnScreen(1)
		m.step("the prompt has its alert")

		term.approve(claude)
		build.awaitStart()
		desktop.expectOnScreen(0)
		m.step("answered, and withdrawn while the command still runs")

		build.finish()
		term.await(model.Done("first"))
		desktop.expectAlerts(permission, finished)

		term.prompt("/model")
		events.awaitEvent(`"waiting_for":"dialog"`)
		term.press("Escape")
		events.awaitEvent(`"to":"idle"`, `"last_turn":"completed"`)
		m.step("a dialog was opened and closed")

		term.prompt("/compact")
		term.await("Compacted")
		m.expect("claude idle completed")
		term.prompt("parent SUB 600")
		term.await(model.Done("parent"))
		m.awaitStreams(1)
		events.awaitEvent(`"to":"working"`)
		m.model.Hurry()
		desktop.expectAlerts(permission, finished, finished)
		m.step("a compaction is no turn, and a turn with a subagent is one")

		// Alerts keep their order, so this one shows that no other is still to come.
		term.prompt("last FAIL")
		desktop.expectAlerts(permission, finished, finished, failed)
	})
}
