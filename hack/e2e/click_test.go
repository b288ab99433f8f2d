//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestAClickOnAnAlertJumps(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("xdotool")
		desktop := m.desktop()
		m.configure("[notify]\nmin_turn_secs = 0\n[jump]\ncommand = [\"touch\", \"" + m.home + "/jumped\"]\n")
		daemon := m.terminal(m.home)
		daemon.shell("reconciler run")
		daemon.await("started")
		term, _ := startClaude(m, claude)
		term.prompt("/rename clicked")
		term.await("clicked")
		term.prompt("first FAIL")
		desktop.expectAlerts("clicked (claude) failed: acme/app (main)")
		desktop.expectOnScreen(1)

		// Dunst binds the default action to the middle button.
		m.until(func() error {
			click := exec.Command("xdotool", "search", "--onlyvisible", "--class", "dunst", "mousemove", "--window", "%1", "20", "20", "click", "2")
			click.Env = append(click.Environ(), "DISPLAY=:77")
			return click.Run()
		})
		m.until(func() error {
			if list := m.run("reconciler", "who"); strings.Contains(list, "unseen") {
				return fmt.Errorf("the result is still unseen:\n%s", list)
			}
			return exec.Command("test", "-e", m.home+"/jumped").Run()
		})
	})
}
