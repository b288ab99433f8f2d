//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

func TestSessionsAreRestoredBySystemd(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode, opencode2, kilo, pi, gemini} {
		t.Run(strings.Fields(a.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				// The service has none of the agent's variables. It must get them from the login shell.
				var profile string
				for _, variable := range a.setUp(m, filepath.Join(m.home, "app")) {
					profile += "export " + fixture.Quote(variable) + "\n"
				}
				m.write(".bash_profile", profile+"export PATH="+fixture.Quote(os.Getenv("PATH"))+"\n")
				m.startUserManager()
				p := m.parked(a, "[sessions]\nrestore = true")
				p.reconciler("service", "install")
				p.threeSessions()
				windows := p.windows()

				p.step("a shutdown and a boot")
				p.killAll()
				for _, variable := range a.setUp(m, p.app) {
					name, _, _ := strings.Cut(variable, "=")
					_ = os.Unsetenv(name)
				}
				m.startUserManager()
				p.until(func() error {
					actions, _ := os.ReadFile(filepath.Join(p.home, ".local/state/reconciler/actions.jsonl"))
					if strings.Count(string(actions), `"action":"resume","interface":"service","confirmed":true`) != 2 {
						return fmt.Errorf("the journal has:\n%s", actions)
					}
					return nil
				})
				p.expectBack(windows)

				p.step("a restart of the service leaves them running, with their keys")
				p.run("systemctl", "--user", "restart", "reconciler")
				p.at("manual").prompt("again SAY")
				p.at("manual").await(model.Done("again"))
			})
		})
	}
}
