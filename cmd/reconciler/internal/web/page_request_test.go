package web_test

import (
	"strings"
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
	b.See("Which colour?")
	b.Want("page.locator('.toast').getByText('Approved').count()", "0")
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

func TestARequestIsNotSettledByItsAgentsSuspensionOrDeath(t *testing.T) {
	s, plugin, page := controlled(t)
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "ls"})
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.See("▲ Permission")
	b.Do(`await page.evaluate(() => new MutationObserver(() => { window.settled ||= /Settled/.test(document.body.textContent) })
		.observe(document.body, {subtree: true, childList: true, characterData: true}))`)
	for _, step := range []struct {
		signal syscall.Signal
		want   string
	}{{syscall.SIGSTOP, "The agent is suspended"}, {syscall.SIGCONT, "▲ Permission"}, {syscall.SIGKILL, "The agent has ended"}} {
		fixture.Must(t, syscall.Kill(plugin.PID, step.signal))
		b.See(step.want)
	}
	b.Want("page.evaluate(() => window.settled)", "false")
	b.Want(approveButton+".isDisabled()", "true")
	b.Want("page.locator('[role=alert]').allInnerTexts()", "[]")
}

func TestAQuestionAnsweredElsewhereShowsNoChoice(t *testing.T) {
	s, plugin, page := controlled(t)
	plugin.Ask("r1", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{
		{"question": "Which colour?", "options": []fixture.Fields{{"label": "Blue"}, {"label": "Red"}}},
	}})
	b := s.browse(360, 740, "light")
	b.Open(page)
	b.Press("Blue")
	b.Do("await page.reload(); await page.getByRole('button', {name: 'Blue', pressed: true}).waitFor()")
	plugin.Withdraw("r1")
	b.Do(`await page.waitForFunction(() => /Settled elsewhere/.test(document.body.textContent) &&
		document.querySelectorAll('.option:disabled[aria-pressed=false]').length === 2)`)
	b.Do("await page.locator('.request').waitFor({state: 'detached'})")
}

func TestTheNextRequestComesIntoSightAndMovesNoButton(t *testing.T) {
	s, plugin, page := controlled(t)
	b := s.browse(360, 740, "light")
	b.Open(page)
	const where = "page.locator('.composer').boundingBox()"
	b.Do("await page.getByLabel('Send a prompt').fill('typing')")
	before := b.Do("return %s", where)
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": strings.Repeat("echo long\n", 80)})
	plugin.Ask("r2", "permission", "Bash", fixture.Fields{"command": "echo second\n" + strings.Repeat("echo long\n", 80)})
	b.See("1 more")
	b.Want(where, before)
	b.Press("Approve once")
	b.See("echo second")
	b.Want("page.locator('.request').evaluate(e => e.scrollTop)", "0")

	s.Declare("other", agent.NeedsInput, "--name", "other")
	b.Do("await page.getByRole('link', {name: 'Next, waiting: other'}).click(); await page.getByRole('heading', {name: 'other'}).waitFor()")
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

// A request that only the transcript gives has no id.
func TestARequestFromTheTranscriptIsNotTakenForAnother(t *testing.T) {
	s, plugin, page := controlled(t)
	b := s.browse(360, 740, "light")
	b.Do(`await page.route('**/peek', async route => {
		const json = await (await route.fetch()).json();
		if (page.logged && !json.request?.id) Object.assign(json, {request: {kind: 'permission', tool: 'Bash', text: 'ls'}, why_not: %q});
		await route.fulfill({json});
	}); page.logged = true`, "cannot answer: use `reconciler jump`\ncannot interrupt")
	b.Open(page)
	b.Want("page.locator('.request .why').innerText()", `"Cannot answer: use reconciler jump"`)
	b.Do("page.logged = false")
	b.See("Settled elsewhere")
	b.Want("page.locator('.request .why').count()", "0")
	b.Do("page.logged = true")
	b.See("▲ Permission")

	// No Continue is needed. The page's clock then stands still, so that the transcript lags for as long as the test looks.
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "ls"})
	b.Do("await page.getByRole('button', {name: 'Deny'}).click({trial: true})")
	b.Do("await page.evaluate(() => { const now = Date.now(); Date.now = () => now })")
	b.Press("Deny")
	b.See("✓ Denied.")
	b.Do("for (let i = 0; i < 2; i++) await page.waitForResponse('**/peek')")
	b.Want("page.locator('.request').count()", "0")
	b.Do("await page.unrouteAll({behavior: 'ignoreErrors'})")
}
