//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"reconciler/hack/model"
)

// These agents have no hook for Esc, so each place where it can be pressed is tried.
func TestEscapeWithoutAHook(t *testing.T) {
	each(t, []agent{gemini, qwen, copilot}, func(m *machine, a agent, dir string) {
		dismissed, cleared := "idle interrupted", "idle"
		if a.tool == "copilot" { // Its model replies to a dismissed question, and a new session is silent until its first prompt.
			dismissed, cleared = "idle completed", "idle completed"
		}
		term, at := m.start(a, dir), m.follow(a)
		term.prompt("RUN touch denied")
		term.await(a.permission)
		at("permission", "needs_input permission")
		term.press("Escape")
		term.awaitGone(a.permission)
		at("Esc at a permission", "idle interrupted")

		term.prompt("ASK")
		term.await(model.Question)
		at("question", "needs_input question")
		term.press("Escape")
		at("Esc at a question", dismissed)

		build := m.longCommand()
		term.prompt("RUN " + build.line)
		term.approve(a)
		build.awaitStart()
		at("approved", "working")
		term.interrupt(a)
		at("Esc in a command", "idle interrupted")

		term.prompt("before SAY")
		term.await(model.Done("before"))
		at("turn over", "idle completed")
		term.prompt("/clear")
		term.awaitGone(model.Done("before"))
		at("/clear", cleared)
		term.prompt("after SAY")
		term.await(model.Done("after"))
		at("turn over", "idle completed")

		term.prompt("/quit")
		term.awaitShell()
		m.expect()
	})
}

// The subagent's own end must not end its parent's turn, and its permission prompt is the parent's.
func TestSubagentUnderHooks(t *testing.T) {
	delegate := map[string]string{
		"gemini":  `invoke_agent {"agent_name":"generalist","prompt":"RUN sh ../job"}`,
		"qwen":    `agent {"subagent_type":"general-purpose","description":"Errand","prompt":"RUN sh ../job"}`,
		"copilot": `task {"agent_type":"general-purpose","name":"errand","description":"Errand","prompt":"RUN sh ../job"}`,
	}
	each(t, []agent{gemini, qwen, copilot}, func(m *machine, a agent, dir string) {
		term, at := m.start(a, dir), m.follow(a)
		if a.tool == "qwen" {
			a.permission = "Approval requested by"
		}
		build := m.longCommand()
		m.write("job", build.line)
		// The parent replies too soon after its subagent for `who` to catch a false end, so every hook's result is kept.
		m.write(launcher, "#!/bin/sh\nreconciler hook \"$@\"\necho \"$2 $(reconciler who --json | tr -d ' \\n')\" >>\"$HOME/seen\"\n")
		term.prompt("parent TOOL " + delegate[a.tool])
		term.await(a.permission)
		at("a subagent's permission", "needs_input permission")
		term.approve(a)
		build.awaitStart()
		at("a subagent at work", "working")
		build.finish()
		term.await(model.Done("parent"))
		at("turn over", "idle completed")
		ends := regexp.MustCompile(`(?m)^(Stop|AfterAgent) .*"state":"idle"`)
		m.until(func() error {
			if seen := m.run("cat", "seen"); len(ends.FindAllString(seen, -1)) != 1 {
				return fmt.Errorf("want one hook to end the turn:\n%s", seen)
			}
			return nil
		})
	})
}
