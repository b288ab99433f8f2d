//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestAClickOnAnAlertJumps(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("xdotool")
		desktop := m.desktop()
		daemon := m.terminal(m.home)
		daemon.shell("reconciler run")
		daemon.await("started")
		dir := m.repo("app")
		target := m.terminal(dir)
		// The user's terminal is a pane of another server, since a jump also focuses the pane of a nested client.
		m.run("tmux", "-L", "outer", "new-session", "-d", "TMUX= tmux -S "+daemon.format("#{socket_path}")+" attach -t "+daemon.pane)
		shows := func(pane string) error {
			if panes := strings.Fields(m.run("tmux", "list-clients", "-F", "#{pane_id}")); !slices.Contains(panes, pane) {
				return fmt.Errorf("tmux shows %q, want %s", panes, pane)
			}
			return nil
		}
		m.until(func() error { return shows(daemon.pane) })
		m.run("reconciler", "declare", "--id", "a", "--tool", "bot", "--name", "clicked", "--worktree", dir,
			"--pid", target.format("#{pane_pid}"), "--last-turn", "failed")
		desktop.expectAlerts("clicked (bot) failed: acme/app (main)")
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
			return shows(target.pane)
		})
	})
}
