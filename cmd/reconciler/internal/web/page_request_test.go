package web_test

import (
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

const approveButton = "page.getByRole('button', {name: 'Approve once'})"

func TestThePageSaysOnlyWhatIsTrueOfARequest(t *testing.T) {
	s, plugin, page := controlled(t)
	const tool = "mcp__production_database_administration__drop_all_tables"
	plugin.Ask("r1", "permission", tool, fixture.Fields{})
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.See(tool)
	b.Want("page.getByText('"+tool+"').evaluate(e => e.scrollWidth > e.clientWidth)", "false")
	b.Want("page.getByText('hidden').count()", "0")

	// The agent does not respond, and its request stays open.
	fixture.Must(t, syscall.Kill(plugin.BridgePID, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(plugin.BridgePID, syscall.SIGCONT) })
	b.See("it does not respond")
	b.Want("page.getByText('Settled elsewhere').count()", "0")
	b.Want(approveButton+".isDisabled()", "true")
	fixture.Must(t, syscall.Kill(plugin.BridgePID, syscall.SIGCONT))

	// A load never ends.
	b.Do("await page.route('**/peek', () => {})")
	b.See("What is shown is from before")
	b.Want(approveButton+".isDisabled()", "true")
	b.Do("await page.unroute('**/peek')")
	b.Press("Approve once")
	b.See("Approved.")

	plugin.Ask("r2", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{
		{"question": "Which colour?", "options": []fixture.Fields{{"label": "Green"}}},
	}})
	b.Press("Next request (1)")
	b.Want("page.getByText('Approved').count()", "0")
	b.Press("Green")
	b.Do("await page.getByLabel('in your own words').fill('Blue')")
	b.Want("page.locator('.option[aria-pressed=true]').count()", "0")
}

func TestAHiddenRequestCanOnlyBeDenied(t *testing.T) {
	s, plugin, page := controlled(t, "privacy.show_text = false")
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "rm -rf README"})
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.Do("await page.getByRole('button', {name: 'Deny'}).click({trial: true})")
	b.Want(approveButton+".isDisabled()", "true")
}

func TestADraftOutlivesItsAgent(t *testing.T) {
	s, plugin, page := controlled(t)
	b := s.browse(1280, 600, "light")
	b.Open(page)
	b.Do("await page.getByLabel('Send a prompt').fill('half a thought')")
	fixture.Must(t, syscall.Kill(plugin.PID, syscall.SIGKILL))
	b.Want("page.getByLabel('Your prompt, which was not sent').inputValue()", `"half a thought"`)
}

// A browser opens at most six connections to a server.
func TestSevenTabsAreLiveAndOutliveTheNewest(t *testing.T) {
	s := serve(t, "")
	b := s.browse(360, 740, "light")
	for range 6 {
		b.Do("const tab = await page.context().newPage(); await tab.goto(%q); await tab.getByText('No agents are running').waitFor()", s.address)
	}
	s.Declare("first", agent.Idle, "--name", "first")
	b.See("first")
	b.Do("await page.context().pages().at(-1).close()")
	s.Declare("second", agent.Idle, "--name", "second")
	b.Do("for (const tab of page.context().pages()) await tab.getByText('second').waitFor()")
}

func TestAnAnswerThatWouldDoMoreIsDisabled(t *testing.T) {
	s, plugin, page := controlled(t)
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "ls"})
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.Do("await page.getByRole('button', {name: 'Deny'}).click({trial: true})")
	plugin.Limit("cannot_deny", "it would deny others")
	b.See("It cannot be denied from here: it would deny others.")
	b.Want("page.getByRole('button', {name: 'Deny'}).isDisabled()", "true")
	b.Press("Approve once")
	b.See("Approved.")
}
