package web_test

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
)

// serveToLand has an agent with one commit in ~/login. The check waits for ~/go, and passes if the file "fixed" exists.
func serveToLand(t *testing.T, settings string) (*site, *fixture.Claude) {
	t.Parallel()
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	s := serve(t, settings+"[[repo]]\npath = '~/app'\ncheck = ['~/check']")
	s.Write("check", "#!/bin/sh\necho '"+markup+"'; until [ -e ~/go ] || [ ! -e ~/check ]; do sleep 0.05; done; test -e fixed")
	s.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
	s.Worktree("app", "login", "login")
	s.commitIn("login", "new")
	return s, s.StartClaude("login")
}

func (s *site) commitIn(dir, file string) {
	s.Write(dir+"/"+file, "text\n")
	s.Git(dir, "add", file)
	s.Git(dir, "commit", "-qm", "Write "+file)
}

func (s *site) wantFile(name string, want bool) {
	s.t.Helper()
	if _, err := os.Stat(s.Path(name)); (err == nil) != want {
		s.t.Errorf("%s should exist: %v; stat gives %v", name, want, err)
	}
}

func TestLandAndRemoveNeedControl(t *testing.T) {
	s, _ := serveToLand(t, "")
	for _, path := range []string{"agents/" + string(s.Only().ID) + "/land", "worktrees/remove", "jobs/any"} {
		s.want(403, "POST", "/api/"+path, "{}")
	}
}

func TestLandTakesOnlyTheCommitThatWasShown(t *testing.T) {
	s, _ := serveToLand(t, fixture.ControlOn)
	s.Write("go", "")
	plan := fixture.Decode[struct{ Ticket, Commit string }](t, s.want(200, "POST", "/api/agents/"+string(s.Only().ID)+"/land", "{}"))
	job := "/api/jobs/" + plan.Ticket
	s.want(409, "POST", job, `{"commit": "another"}`)
	s.commitIn("login", "fixed")
	s.want(200, "POST", job, fixture.JSON(t, fixture.Fields{"commit": plan.Commit}))
	fixture.Eventually(t, "it is refused", func() bool { return strings.Contains(s.want(200, "GET", job, ""), "which was shown") })
	s.wantFile("app/new", false)

	s.Repo("other", "acme/other")
	s.want(404, "POST", "/api/worktrees/remove", fixture.JSON(t, fixture.Fields{"path": s.Worktree("other", "unlisted", "unlisted")}))
}

func TestLandAndRemoveOnAPhone(t *testing.T) {
	s, claude := serveToLand(t, fixture.ControlOn)
	plugin := claude.StartControl()
	s.Write(s.Worktree("app", "try", "try")+"/draft", "text\n")
	b := s.browse(360, 740, "light")
	shot := func(name string) {
		b.Want("page.evaluate(() => document.querySelector('dialog').scrollWidth <= innerWidth)", "true")
		if *shotsDir != "" {
			b.Do("await page.screenshot({path: %q})", *shotsDir+"/land-"+name+".png")
		}
	}
	press := func(pattern string) { b.Do("await page.getByRole('button', {name: /%s/}).first().click()", pattern) }

	b.Open(s.address + "/#/agent/" + string(s.Only().ID))
	b.Press("Changes")
	b.Press("Land these commits")
	b.See("Write new", "on main?")
	shot("plan")
	press("^Land at [0-9a-f]{7}$")
	b.See("Running the check", markup)
	shot("progress")
	b.Do("await page.reload()")
	b.See("Land login: working")
	s.Write("go", "")
	b.See("Land login: failed")
	b.Press("Show")
	b.Press("Tell the agent")
	b.See("Sent.")
	shot("failed")
	if taken := plugin.Taken(); len(taken) != 1 || !strings.Contains(taken[0].Text, "exit status 1") || strings.Contains(taken[0].Text, markup) {
		t.Errorf("want one prompt with the status and without the output, got %+v", taken)
	}
	b.Press("Done")

	s.commitIn("login", "fixed")
	claude.SetStatus("idle", "")
	b.Open(s.address + "/#/worktrees")
	press("^try")
	b.Press("Remove")
	b.See("Commit to try", "draft")
	press("^Remove at")
	b.See("Removed ~/try")
	b.Press("Done")
	s.wantFile("try", false)

	b.Open(s.address + "/#/agent/" + string(s.Only().ID))
	b.Press("More actions")
	press("^Land$")
	b.Do("await page.getByLabel('Squash into one commit').check()")
	b.See("Squash login at")
	press("^Land at")
	b.See("Landed login", "Removed ~/login")
	shot("done")
	s.wantFile("app/fixed", true)
}
