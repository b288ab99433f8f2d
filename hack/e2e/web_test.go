//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

func TestAPromptIsPushedAndApprovedFromThePage(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("ntfy", "curl", "chromium")
		const topic = "http://127.0.0.1:2586/agents"
		auth := "NTFY_AUTH_FILE=" + filepath.Join(m.home, "users.db")
		server := m.terminal(m.home, auth)
		server.shell("ntfy serve --listen-http 127.0.0.1:2586 --auth-default-access deny-all")
		server.await("Listening on")
		m.run("env", auth, "NTFY_PASSWORD=made-up", "ntfy", "user", "add", "--role=admin", "owner")
		_, token, _ := strings.Cut(m.run("sh", "-c", auth+" ntfy token add owner 2>&1"), "tk_")
		token = "tk_" + strings.Fields(token)[0]
		m.write("ntfy-token", "\ufeff"+token+"\r\n")

		m.configure(fmt.Sprintf(`control.enabled = true
web.listen = "127.0.0.1:7878"
web.public_url = "http://127.0.0.1:7878"
notify.desktop = false
notify.ntfy = { url = %q, token_file = "~/ntfy-token" }
`, topic))
		term, dir := startClaude(m, claude)
		m.expect("claude idle")
		service := m.terminal(m.home)
		service.shell("reconciler run")
		service.await("serving the page")
		link := strings.Fields(m.reconciler("web", "--pair"))[0]
		phone := (&fixture.Home{T: m, Dir: m.home, Env: os.Environ()}).Browser(m.T, 360, 740, "dark")
		phone.Open(link)
		phone.See("Live")

		term.prompt("RUN touch vermilion")
		term.await(claude.permission)
		var raw []byte
		var push struct {
			Title, Message, Click string
			Priority              int
		}
		m.until(func() error {
			raw, _ = exec.Command("curl", "-s", "-H", "Authorization: Bearer "+token, topic+"/json?poll=1").Output()
			return json.Unmarshal(raw, &push)
		})
		if got, want := fmt.Sprint(push.Title, "; ", push.Message, "; ", push.Priority), "app (claude) needs permission; acme/app (main); 4"; got != want {
			m.Errorf("the push is %q, want %q", got, want)
		}
		_, pageToken, _ := strings.Cut(link, "#token=")
		for _, secret := range []string{"vermilion", pageToken} {
			if strings.Contains(string(raw), secret) {
				m.Errorf("the push holds %q: %s", secret, raw)
			}
		}

		phone.Open(push.Click)
		phone.See("touch vermilion")
		phone.Press("Approve once")
		phone.See("✓ Approved")
		m.expect("claude idle completed")
		if _, err := os.Stat(filepath.Join(dir, "vermilion")); err != nil {
			m.Errorf("the command did not run: %v", err)
		}
		phone.Press("Screen")
		phone.See("Claude Code v")
		phone.Press("Mark seen")
		phone.See("Marked as seen.")
		phone.Want("page.title()", `"reconciler"`)
	})
}

func TestAnAgentGoesFromNewToLandOnAPhone(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("chromium")
		p := m.parked(claude, "control.enabled = true\n[[repo]]\npath = '~/app'")
		server := m.terminal(m.home)
		server.shell("reconciler web")
		server.await("#token=")
		phone := (&fixture.Home{T: m, Dir: m.home, Env: os.Environ()}).Browser(m.T, 360, 740, "light")
		phone.Open(strings.Fields(m.reconciler("web", "--pair"))[0])
		prompt := func(text string) {
			phone.Do("await page.getByLabel('Send a prompt').fill(%q)", text)
			phone.Press("Send")
		}

		p.step("start, and approve")
		phone.Press("New agent")
		phone.Do("await page.getByLabel('Name and branch').fill('task'); await page.getByLabel('Its first prompt').fill('one RUN touch vermilion')")
		phone.Press("Start")
		phone.Press("Approve once")
		phone.See(model.Done("one"))
		phone.Press("Changes")
		phone.See("1 file", "vermilion")
		phone.Press("Conversation")

		p.step("stop, and resume")
		phone.Press("More actions")
		phone.Press("Stop")
		phone.Press("Stop it")
		phone.See("It has ended.", model.Done("one"))
		phone.Press("Resume")
		prompt("two SAY")
		phone.See(model.Done("one"), model.Done("two"))

		p.step("the page follows the agent through /clear")
		p.at("task").prompt("/clear")
		phone.See("Nothing has been said yet.")
		prompt("three SAY")
		phone.See(model.Done("three"))

		p.step("land")
		m.run("sh", "-c", "cd ~/app-task && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm Work")
		phone.Press("Changes")
		phone.Press("Land")
		phone.Do("await page.getByRole('button', {name: 'Land at'}).click()")
		phone.Press("Done")
		phone.See("It has ended")
		if _, err := os.Stat(filepath.Join(p.app, "vermilion")); err != nil {
			m.Errorf("the work is not in the main checkout: %v", err)
		}
		phone.Want("page.locator('[role=alert]').allInnerTexts()", "[]")
	})
}
