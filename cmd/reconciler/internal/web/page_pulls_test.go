package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestAPhoneShowsAPullRequestAndSendsItsFailedChecks(t *testing.T) {
	s := &site{Home: fixture.NewConfinedHome(t, fixture.GitHubOn+fixture.ControlOn), t: t, client: &http.Client{}}
	github := s.StartGitHub(t)
	s.Git("app", "remote", "set-url", "origin", "git@"+fixture.GitHubHost+":acme/app.git")
	dir := s.Worktree("app", "login", "login")
	commits, checks := []string{s.EmptyCommit("login", "Try")}, []fixture.Fields{fixture.CheckRun("unit-tests", "FAILURE")}
	github.Put(fixture.Pull{Number: 12, Head: "login", Commits: commits, Review: "APPROVED", Checks: checks})
	plugin := s.StartClaude(dir).StartControl()
	s.job, s.address, s.token = s.ServePage()
	// The server is the proxy of gh, and must not be that of the browser.
	s.Env = slices.DeleteFunc(slices.Clone(s.Env), func(v string) bool { return strings.Contains(v, "_PROXY=") })
	b := s.browse(360, 740, "dark")
	b.See("#12")
	b.Want("audit()", "[]")

	b.Open(s.address + "/#/agent/login")
	b.Press("Changes")
	b.See("#12")
	// Where buttons leave little room, the branch is the part that stays.
	b.Want("page.locator('.agent-head .middle > :last-child').textContent()", `" · login"`)
	b.Press("More actions")
	b.Do("await page.getByRole('button', {name: /checks/}).click()")
	b.See("unit-tests")
	b.Press("Send it")
	b.Do("await page.getByRole('dialog').waitFor({state: 'detached'})")
	if got := plugin.Taken(); len(got) != 1 || !strings.Contains(got[0].Text, "unit-tests") {
		t.Errorf("the agent got %+v, want one prompt that names the failed check", got)
	}
}
