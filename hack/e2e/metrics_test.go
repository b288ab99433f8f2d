//go:build e2e

package e2e

import (
	"os/exec"
	"syscall"
	"testing"
)

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("promtool")
		m.configure("[metrics]\ntextfile = \"~/reconciler.prom\"\n")
		m.write(".claude/settings.json", "{}")
		m.write(".gemini/settings.json", "{")
		m.write(".local/state/reconciler/records/wrapper", "a file in the place of a source's folder")
		m.reconciler("declare", "--id", "a", "--worktree", m.repo("api"))
		daemon := exec.Command("reconciler", "run")
		if err := daemon.Start(); err != nil {
			m.Fatal(err)
		}
		for _, series := range []string{"agents{", "repairs_total{", "repair_errors_total{", "source_errors_total{"} {
			m.until(func() error { return exec.Command("grep", "-F", "reconciler_"+series, "reconciler.prom").Run() })
		}
		m.run("sh", "-c", "promtool check metrics <reconciler.prom")

		_ = daemon.Process.Signal(syscall.SIGTERM)
		if err := daemon.Wait(); err != nil {
			m.Fatal(err)
		}
		m.run("sh", "-c", "promtool check metrics <reconciler.prom")
	})
}
