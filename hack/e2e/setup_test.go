//go:build e2e && linux

package e2e

import (
	"os"
	"testing"

	"reconciler/hack/fixture"
)

func TestSetupAndPurgeWithSystemd(t *testing.T) {
	isolated(t, func(m *machine) {
		const settings = `{"model": "opus"}`
		m.startUserManager()
		program := m.run("sh", "-c", "command -v reconciler")
		m.write(".claude/settings.json", settings)
		m.configure("[notify]\ncommand = ['touch', '" + m.home + "/alerted']\n[metrics]\ntextfile = '~/reconciler.prom'\n")
		m.reconciler("declare", "--id", "a", "--state", "needs_input", "--worktree", m.repo("app"))

		m.step("setup")
		fixture.WantIn(m.T, m.reconciler("setup", "--yes"), "The service is running", "Test command alert: sent", "acme/app")
		m.awaitService(0, program)
		m.reconciler("once", "--check")
		m.run("test", "-e", "alerted")
		m.until(func() error { _, err := os.Stat("reconciler.prom"); return err })

		m.step("after an uninstall it works again, and leaves the service running")
		pid := m.unitProperty("MainPID")
		fixture.WantIn(m.T, m.reconciler("uninstall"), "reconciler.service", "The daemon is still running")
		m.reconciler("setup", "--yes")
		m.run("grep", "-q", "reconciler/hook", ".claude/settings.json")
		if m.unitProperty("MainPID") != pid {
			m.Error("the service was restarted")
		}

		m.step("purge")
		m.reconciler("uninstall", "--purge", "--yes")
		left := m.run("find", ".", "-name", "*reconciler*")
		if state := m.unitProperty("LoadState") + " " + m.unitProperty("MainPID"); left != "" || state != "not-found 0" {
			m.Errorf("the unit is %s, and these are left: %s", state, left)
		}
		if got := m.run("cat", ".claude/settings.json"); got != settings {
			m.Errorf("the settings are %s", got)
		}
	})
}
