package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
)

const failedCheckLine = `- "CI / test" https://ci.example.invalid/test`

func wantPrompt(t *testing.T, plugin *fixture.ControlPlugin, printed string) {
	t.Helper()
	if diff := cmp.Diff([]fixture.Order{{Op: "send", Text: strings.TrimSpace(printed)}}, plugin.Taken()); diff != "" {
		t.Errorf("the agent got (-want +got):\n%s", diff)
	}
}

func TestWatchShowsAPullRequestAndSendsOrCopiesItsFailedChecks(t *testing.T) {
	home, github := pullHome(t, fixture.ControlOn)
	session, _ := failingAgent(home, github, 7, "fix")
	plugin := session.StartControl()
	pane := home.Tmux(t, "watch").Session(160, 30, fixture.Quote(fixture.Binary(t))+" watch")
	pane.Await("#7 ✗", "#7 checks failed, approved", "s send", "F send-checks")
	pane.Press("F")
	pane.Await(failedCheckLine, "y send", "c copy")
	pane.Press("c")
	pane.Await("Copied")
	pane.Press("y")
	pane.Await("Sent the failed checks: fix")
	wantPrompt(t, plugin, home.OK("checks", "fix"))
}

func TestThePageShowsAPullRequestAndSendsOnlyTheFailedChecksThatItShowed(t *testing.T) {
	home, github := pullHome(t, fixture.ControlOn)
	session, _ := failingAgent(home, github, 7, "fix")
	_, address, token := home.ServePage()
	b := fixture.NewHome(t).Browser(t, 360, 760, "light") // that home has no proxy
	b.Open(address + "/#token=" + token)
	b.See("#7 checks failed, approved")
	b.Open(address + "/#/worktrees")
	b.See("#7 checks failed, approved")
	b.Open(address + "/#/agent/" + string(home.Only().ID))
	b.Press("More actions")
	b.Press("Send failed checks")
	b.See(failedCheckLine, "It takes no prompt from here now.")
	b.Want("audit()", "[]")
	b.Do("await page.context().grantPermissions(['clipboard-read', 'clipboard-write'])")
	b.Press("Copy")
	b.See("Copied")
	b.Want("page.evaluate(() => navigator.clipboard.readText())", fixture.JSON(t, strings.TrimSpace(home.OK("checks", "fix"))))

	plugin := session.StartControl()
	second := pushFailure(home, github, 7, "fix")
	makeRefreshDue(home)
	b.Press("Send it")
	b.See("have changed since they were shown")
	b.Do("await page.reload()")
	fixture.Eventually(t, "the page has the new commit", func() bool {
		b.Press("More actions")
		b.Press("Send failed checks")
		if strings.Contains(b.Do("return await page.locator('dialog').last().innerText()"), second[:12]) {
			return true
		}
		b.Do("await page.reload()")
		return false
	})
	b.Press("Send it")
	b.See("Sent the failed checks")
	wantPrompt(t, plugin, home.OK("checks", "fix"))
}
