package web_test

import (
	"fmt"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// The tests here drive real Chromium. They are not parallel, since each browser is costly.

func (s *site) browse(width, height int, scheme string) *fixture.Browser {
	b := s.Browser(s.t, width, height, scheme)
	b.Open(s.address + "/#token=" + s.token)
	b.See("Live")
	return b
}

const markup = `<img src=x onerror=alert(1)>`

func controlled(t *testing.T, settings ...string) (s *site, plugin *fixture.ControlPlugin, page string) {
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	s = serve(t, fixture.ControlOn+strings.Join(settings, "\n"))
	plugin = s.StartClaude("app").StartControl()
	return s, plugin, s.address + "/#/agent/" + string(s.Only().ID)
}

func TestOnAPhoneARequestIsAnsweredAndNoOtherIs(t *testing.T) {
	s, plugin, page := controlled(t)
	b := s.browse(360, 740, "dark")
	b.Want("page.url().includes('token')", "false")
	plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "echo " + markup + " \u202ex"})
	b.Open(page)
	b.See("echo " + markup + " <U+202E>x")
	b.Want("page.locator('main img').count()", "0")
	b.Want("page.title()", `"(1) reconciler"`)

	const approve = "page.getByRole('button', {name: 'Approve once'})"
	before := b.Do("return %s.boundingBox()", approve)
	plugin.Ask("r2", "permission", "Bash", fixture.Fields{"command": "rm -rf README\nrm -rf docs"})
	plugin.Withdraw("r1")
	b.See("This is a new request", "rm -rf docs")
	b.Want(approve+".isDisabled()", "true")
	b.Want(approve+".boundingBox()", before)

	b.Press("Continue")
	b.Do("await page.getByLabel('Reason, if you deny it').fill('Keep it')")
	b.Press("Deny")
	b.See("✓ Denied")
	b.Want("page.evaluate(() => document.activeElement.matches('section.agent'))", "true")

	plugin.Ask("r3", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{
		{"question": "Which colour?", "options": []fixture.Fields{{"label": "Green"}, {"label": "Amber"}}},
	}})
	b.Press("Amber")
	b.Want("audit()", "[]")
	b.Press("Answer")
	b.See("✓ Answered")
	if got, want := fmt.Sprint(plugin.Taken()), "[{answer  {r2 Keep it false []}} {answer  {r3  true [[Amber]]}}]"; got != want {
		t.Errorf("the agent got %s, want %s", got, want)
	}
}

func TestADraftOutlivesUpdatesAndALostLink(t *testing.T) {
	s, plugin, page := controlled(t)
	for i := range 30 {
		s.Declare(fmt.Sprint("bot", i), agent.Idle)
	}
	b := s.browse(1280, 600, "light")
	b.Open(page)
	const box, send = "page.getByLabel('Send a prompt')", "page.getByRole('button', {name: 'Send', exact: true})"
	b.Do("await %s.fill('half a thought'); await %[1]s.evaluate(e => e.setSelectionRange(2, 6))", box)
	b.Do("await page.locator('.inbox').evaluate(e => e.scrollTo(0, 300))")
	s.OK("name", string(s.Declare("bot29", agent.Idle)), markup)
	b.See(markup)
	b.Want(box+".evaluate(e => [e.value, e.selectionStart, e.selectionEnd, e === document.activeElement])", `["half a thought",2,6,true]`)
	b.Want("page.locator('.inbox').evaluate(e => e.scrollTop)", "300")

	fixture.Must(t, s.job.Process.Kill())
	b.See("Reconnecting")
	b.Want(send+".isDisabled()", "true")
	s.job.Result()
	s.ServePage("--listen", strings.TrimPrefix(s.address, "http://"))
	b.See("Live")
	b.Press("Send")
	b.See("Sent.")
	b.Want(box+".inputValue()", `""`)
	b.Press("Interrupt")
	b.See("Interrupted.")
	if got := plugin.Taken(); len(got) != 2 || got[0].Text != "half a thought" {
		t.Errorf("the agent got %+v", got)
	}

	b.Do("await page.locator('h1').click(); await page.keyboard.press('/'); await page.keyboard.type('CLAUDE'); await page.keyboard.press('Enter')")
	b.Want("page.locator('a.row').evaluateAll(rows => rows.map(e => e === document.activeElement))", "[true]")
	b.Press("More actions")
	b.Press("Name")
	b.Do("await page.keyboard.type('login-bug'); await page.keyboard.press('Enter')")
	b.See("Named.")
	s.Only("login-bug")

	s.OK("web", "--new-token")
	b.See("This device is not paired")
	b.Want("audit()", "[]")
}

func TestThePageKeepsTheOrderOfAFleetAsItsHostsChange(t *testing.T) {
	server := fixture.StartNATS(t, fixture.OpenNATS)
	s := serve(t, fmt.Sprintf("web.fleet = true\nfleet.url = %q\nfleet.host = 'laptop'", server.URL()))
	hosts := map[byte]*fixture.Home{}
	for _, name := range []string{"a", "b"} {
		hosts[name[0]] = fixture.NewHost(t, name, server.URL(), "heartbeat = '10m'")
	}
	b := s.browse(1360, 760, "light")
	for _, step := range []struct {
		branches string
		state    agent.State
		want     string
	}{
		{"a1 b1 a2 b2 a3", agent.Working, "a1 b1 a2 b2 a3"},
		{"b2 a2", agent.NeedsInput, "b2 a2 a1 b1 a3"},
		{"b2 a1 b3", agent.Idle, "a2 b1 a3 b2 a1 b3"},
	} {
		for branch := range strings.FieldsSeq(step.branches) {
			hosts[branch[0]].Declare(branch, step.state, "--branch", "x-"+branch)
		}
		for _, host := range hosts {
			fixture.Eventually(t, "a host publishes", func() bool { return host.Run("once").Code == 0 })
		}
		b.Do(`await page.waitForFunction(want => [...document.querySelectorAll('a.row')].map(e => e.textContent.match(/x-(..)/)[1]).join(' ') === want, %q)`, step.want)
	}
}
