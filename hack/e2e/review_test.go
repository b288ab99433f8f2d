//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

// Each comment ends in an order for the scripted model, so the fix comes only if the comment arrives.
func TestATaskGoesFromNewThroughReviewToLand(t *testing.T) {
	for _, a := range []agent{claude, codex} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.need("chromium")
				m.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
				p := m.parked(a, `control.enabled = true
web.listen = "127.0.0.1:7878"
notify.desktop = false
repo = [{path = "~/app", check = ["grep", "-qx", "world", "greeting"]}]`)
				p.startDaemon()

				p.step("the agent writes a file")
				p.reconciler("new", "greet", "--tool", a.tool, `write RUN printf 'helo\nwrld\n' >greeting`)
				term := p.at("greet")
				finishTurn := func(label string) {
					term.await(a.permission)
					term.approve(a)
					term.await(model.Done(label))
					p.expect(a.tool + " idle completed")
				}
				finishTurn("write")
				if diff := p.reconciler("diff", "greet"); !strings.HasSuffix(diff, "+helo\n+wrld") {
					p.Errorf("the diff is %q, want the new file", diff)
				}

				p.step("a comment from watch")
				watch := p.terminal(p.app)
				watch.shell("reconciler watch")
				watch.await("greeting")
				watch.press("D")
				watch.await("+helo")
				watch.press("Enter", "c", "One l is missing. first RUN sed -i s/helo/hello/ greeting", "Enter", "s")
				watch.await("enter send")
				watch.press("Enter")
				watch.await("Sent 1 comment")
				finishTurn("first")
				watch.await("+hello")

				p.step("a comment from the page")
				phone := (&fixture.Home{T: m, Dir: m.home, Env: os.Environ()}).Browser(m.T, 360, 740, "dark")
				phone.Open(strings.Fields(p.reconciler("web", "--pair"))[0])
				phone.Do("await page.locator('a.row').click()")
				phone.Press("Changes")
				phone.Do("await page.locator('.diff-line', {hasText: 'wrld'}).click()")
				phone.Do("await page.keyboard.type(%q)", "Spell it out. second RUN sed -i s/wrld/world/ greeting && git add . && git commit -qm Greet")
				phone.Press("Send comments")
				phone.See("Sent 1 comment.")
				finishTurn("second")
				phone.See("1 file and 1 commit against main")
				phone.Do("await page.locator('.diff-line', {hasText: 'world'}).waitFor()")
				p.expectPrompts("greet", "greeting:1\n> helo\nOne l is missing.", "greeting:2\n> wrld\nSpell it out.")

				p.step("land")
				said := p.reconciler("land", "greet", "--yes")
				p.expectLabels("", "")
				if got := p.run("git", "show", "main:greeting"); got != "hello\nworld" {
					p.Errorf("main has %q, want both fixes", got)
				}
				if _, err := os.Stat(filepath.Join(p.home, "app-greet")); !os.IsNotExist(err) {
					p.Errorf("want the worktree removed, got error %v after:\n%s", err, said)
				}
			})
		})
	}
}

// The first agent starts its tool's shared server, which must neither keep the worktree nor break without it.
func TestATaskLandsAfterANewConversation(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode2} {
		t.Run(strings.Fields(a.command)[0], func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
				p := m.parked(a, "")
				p.reconciler("new", "task", "--tool", a.tool, "first SAY")
				term := p.at("task")
				term.await(model.Done("first"))
				term.prompt(map[bool]string{true: "/clear", false: "/new"}[a.tool == "claude"])
				if a.tool == "codex" {
					term.choose("Use current Git worktree")
				}
				term.awaitGone(model.Done("first"))
				time.Sleep(steady) // an agent drops keys as it changes sessions
				term.prompt("second RUN echo hello >greeting && git add . && git commit -qm Greet")
				term.await(a.permission)
				term.approve(a)
				term.await(model.Done("second"))
				p.expect(a.tool + " idle completed")
				if diff := p.reconciler("diff", "task"); !strings.HasSuffix(diff, "+hello") {
					p.Errorf("the diff is %q, want the new file", diff)
				}

				said := p.reconciler("land", "task", "--yes")
				p.expectLabels("", "")
				if _, err := os.Stat(filepath.Join(p.home, "app-task")); !os.IsNotExist(err) {
					p.Errorf("want the worktree removed, got error %v after:\n%s", err, said)
				}
				p.reconciler("new", "next", "--tool", a.tool, "third SAY")
				p.at("next").await(model.Done("third"))
			})
		})
	}
}

// expectPrompts checks that an agent's own log has a prompt with each text.
func (m *machine) expectPrompts(label string, texts ...string) {
	m.Helper()
	type message struct{ Role, Text string }
	var log struct{ Messages []message }
	if err := json.Unmarshal([]byte(m.reconciler("log", label, "--json")), &log); err != nil {
		m.Fatal(err)
	}
	for _, text := range texts {
		if !slices.ContainsFunc(log.Messages, func(got message) bool { return got.Role == "user" && strings.Contains(got.Text, text) }) {
			m.Errorf("no prompt has %q: %+v", text, log.Messages)
		}
	}
}
