//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"reconciler/hack/model"
)

// TestQueueInTmux works three real agents down to zero with the keys of `reconciler tmux`.
func TestQueueInTmux(t *testing.T) {
	isolated(t, func(m *machine) {
		app := m.repo("app")
		m.install(claude, app)
		waits, fails, finishes := m.start(claude, app), m.start(claude, app), m.start(claude, app)
		editor := m.terminal(app)
		glass := m.attach(editor)
		m.reconciler("tmux")
		awaitStatus := func(want string) {
			m.Helper()
			m.until(func() error {
				if got := m.reconciler("status"); got != want {
					return fmt.Errorf("the status is %q, want %q", got, want)
				}
				return nil
			})
		}
		press := func(key string, arrives *terminal) {
			m.Helper()
			glass.Press("C-b", key)
			m.until(func() error {
				if shown := m.run("tmux", "list-clients", "-F", "#{pane_id}"); shown != arrives.pane {
					return fmt.Errorf("tmux shows %s, want %s", shown, arrives.pane)
				}
				return nil
			})
		}

		finishes.prompt("first SAY")
		finishes.await(model.Done("first"))
		fails.prompt("second FAIL")
		waits.prompt("third RUN touch x")
		label := m.expect("claude needs_input permission", "claude idle failed", "claude idle completed")[0].Label
		awaitStatus("1 needs input (" + label + "), 1 failed, 1 finished")

		m.step("each press moves on, and the one that still waits comes round again")
		press("a", waits)
		press("a", fails)
		press("a", finishes)
		awaitStatus("1 needs input (" + label + "), 2 idle")
		press("a", waits)
		press("A", editor)

		m.step("its result is seen by going there by hand")
		waits.approve(claude)
		awaitStatus("1 finished, 2 idle")
		m.run("tmux", "switch-client", "-t", waits.pane)
		awaitStatus("3 idle")

		m.step("one that dies leads to its shell")
		fails.prompt("fourth SLOW 60")
		awaitStatus("1 working, 2 idle")
		fails.kill()
		awaitStatus("1 died, 2 idle")
		press("a", fails)
		awaitStatus("2 idle")
		glass.Press("C-b", "a")
		glass.Await("no agent needs you")
	})
}
