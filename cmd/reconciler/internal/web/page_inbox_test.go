package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

const listedLabels = "page.locator('.row .name').evaluateAll(all => all.map(e => e.firstChild.data))"

func TestAResultIsClearedWithOneTapAndAllWithOne(t *testing.T) {
	s := serve(t, "")
	s.OK("seen", "--all")
	for _, name := range []string{"one", "two", "three"} {
		s.Declare(name, agent.Done, "--name", name)
	}
	b := s.browse(360, 740, "light")
	b.Press("Mark two seen")
	b.See("2 finished")
	if s.Only("two").Unseen || !s.Only("one").Unseen {
		t.Errorf("want only two to be seen, got %+v", s.Who().Agents)
	}
	b.Press("Mark all seen")
	b.Do("await page.waitForFunction(() => document.title === 'reconciler')")
}

func TestTheFilterMatchesEveryWordThatIsShown(t *testing.T) {
	s := serve(t, "")
	s.OK("seen", "--all")
	s.Worktree("app", "asks", "asks")
	s.StartClaude("asks").SetStatus("waiting", "permission prompt")
	s.Declare("result", agent.Done, "--name", "result")
	s.Declare("busy", agent.Working, "--name", "busy", "--tasks", "3/7")
	s.OK("mute", "busy")
	b := s.browse(360, 740, "light")
	b.See("permission", "finished", "muted")
	for word, want := range map[string]string{
		"waiting": "asks", "Permission": "asks", "needs you": "asks", "unseen": "result", "finished": "result", "muted": "busy", "3/7": "busy",
	} {
		b.Do("await page.getByLabel('Filter agents').fill(%q)", word)
		b.Want(listedLabels, fmt.Sprintf("[%q]", want))
	}
}

func TestALongLabelIsNotCutOnAPhone(t *testing.T) {
	s := serve(t, "")
	branch := "feature/" + strings.Repeat("long-", 10) + "name"
	id := s.Declare("one", agent.Working, "--branch", branch)
	s.Declare("two", agent.Working, "--branch", branch)
	b := s.browse(360, 740, "light")
	const cut = "page.locator(%q).evaluateAll(all => all.map(e => e.scrollWidth > e.clientWidth))"
	b.See(s.Only(string(id)).Label)
	b.Want(fmt.Sprintf(cut, ".row .name"), "[false,false]")
	b.Want("audit()", "[]")
	b.Open(s.address + "/#/agent/" + string(id))
	b.Press("Details")
	b.Want(fmt.Sprintf(cut, ".agent-head h2, .facts"), "[false,false]")
	b.Want("page.locator('[data-key=Branch] dd').innerText()", fmt.Sprintf("%q", branch))
}

func TestALinkTakesAnyWordThatSelectsAnAgent(t *testing.T) {
	s := serve(t, "")
	running := s.Declare("one", agent.Working, "--branch", "fix/login")
	ended := s.Chat("old", s.Path("billing")).Prompt("Add it up").Reply("It comes to 42.")
	b := s.browse(360, 740, "light")
	for word, id := range map[string]agent.ID{running.Short(): running, "fix/login": running, ended.ID().Short(): ended.ID(), "billing": ended.ID()} {
		b.Open(s.address + "/#/agent/" + word)
		b.Do("await page.waitForURL('**/#/agent/%s')", id)
	}
	b.Open(s.address + "/#/agent/billing")
	b.See("It comes to 42.", "It has ended")
	b.Want("page.locator('[role=alert]').allInnerTexts()", "[]")
	b.Press("How to turn it on")
	b.Want("page.getByLabel('The setting').innerText()", `"[control]\nenabled = true"`)

	b.Open(s.address + "/#/agent/nobody")
	b.See("No agent or session of this machine has that id or name.")
	s.want(404, "POST", "/api/agents/"+running.Short()+"/mute", "") // an action needs the whole id
}

func TestVersion1OfADraftIsReadAndStaysOnTheDevice(t *testing.T) {
	s, _, page := controlled(t)
	b := s.browse(360, 740, "light")
	sample := fmt.Sprintf(`{"text":"from yesterday","at":%d}`, time.Now().Add(-24*time.Hour).UnixMilli())
	b.Do("await page.evaluate(([key, value]) => localStorage.setItem(key, value), [%q, %q])", "draft.1."+s.Only().ID, sample)
	b.Open(page)
	b.Do("await page.reload()")
	const box = "page.getByLabel('Send a prompt')"
	b.Want(box+".inputValue()", `"from yesterday"`)

	b.Do("page.sent = []; page.on('request', r => page.sent.push(r.url() + r.postData()))")
	b.Do("await %s.fill('xanthic'); await page.reload()", box)
	b.Want(box+".inputValue()", `"xanthic"`)
	b.Want("page.sent.join().includes('xanthic')", "false")
	b.Press("Send")
	b.See("Sent.")
	b.Want("page.evaluate(() => Object.keys(localStorage))", `["token"]`)
}

// streamByHand replaces the stream with one that the test writes to, through window.say.
const streamByHand = `await page.addInitScript(() => {
	const real = window.fetch;
	window.fetch = async (url, options) => url !== '/api/stream' ? real(url, options) : new Response(new ReadableStream({
		start(stream) { window.say = message => stream.enqueue(new TextEncoder().encode(JSON.stringify(message) + '\n')) },
	}));
}); await page.reload(); await page.waitForFunction(() => window.say)`

func TestAListIsStaleWhenItsPassIsLateOrItsMessageWasDelayed(t *testing.T) {
	b := serve(t, "").browse(360, 740, "light")
	b.Do(streamByHand)
	const list = "list: {rows: [], actions: [], errors: [], pending: 0}"
	b.Do("await page.evaluate(() => say({now: Date.now(), stale_since: 0, %s}))", list)
	b.See("Live")
	b.Do("await page.evaluate(() => say({now: Date.now(), stale_since: Date.now() - 60000, list: null}))")
	b.See("Server is slow")
	b.Want("audit()", "[]")
	b.Do("await page.evaluate(() => say({now: Date.now(), stale_since: 0, %s}))", list)
	b.See("Live")
	b.Do("await page.evaluate(() => say({now: Date.now() - 3600000, stale_since: 0, %s}))", list)
	b.Do("await page.getByText('Reconnecting').waitFor({timeout: 10000})") // silence would take longer
}

func TestPairWarnsWhenNothingServesAndOpenUsesTheService(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "notify.desktop = false\nweb.listen = '127.0.0.1:0'\n")
	fixture.WantIn(t, home.Run("web", "--pair").Stderr, "nothing serves the page")

	link := fmt.Sprint("http://", home.StartDaemon().Await("serving the page")["address"], "/#token=")
	fixture.Eventually(t, "--pair has the service's link and no warning", func() bool {
		result := home.Run("web", "--pair")
		return strings.HasPrefix(result.Stdout, link) && result.Stderr == ""
	})
	open := home.Command(fixture.Binary(t), "web", "--open")
	open.Env = append(open.Env, "PATH=") // so that no browser starts
	result := fixture.Finish(t, open)
	if result.Code != 0 {
		t.Errorf("web --open exited with %d, want 0: %s", result.Code, result.Stderr)
	}
	fixture.WantIn(t, home.Read(".local/state/reconciler/"+string(statedir.WebLink)), link)
}
