package web_test

import (
	"testing"

	"reconciler/hack/fixture"
)

func TestSessionsNeedControlAndAKnownRepository(t *testing.T) {
	t.Parallel()
	off := serve(t, "")
	agent := off.StartClaude("app")
	for _, path := range []string{"sessions/new", "sessions/resume", "sessions/stop", "sessions/leftovers", "agents/" + string(off.Only().ID) + "/stop"} {
		off.want(403, "POST", "/api/"+path, "{}")
	}
	agent.Do(":")

	on := serve(t, fixture.ControlOn+"[[repo]]\npath = '~/app'")
	for want, body := range map[string]fixture.Fields{
		"not a repository": {"repo": on.Repo("other", "acme/other"), "name": "a"},
		"not a tool":       {"repo": on.Path("app"), "name": "a", "tool": "sh"},
		"unknown field":    {"repo": on.Path("app"), "name": "a", "args": []string{"--yolo"}},
	} {
		fixture.WantIn(t, on.want(400, "POST", "/api/sessions/new", fixture.JSON(t, body)), want)
	}
}

func TestSessionsAreStartedStoppedAndResumedOnThePage(t *testing.T) {
	s := &site{Home: fixture.NewConfinedHome(t, fixture.ControlOn+"[[repo]]\npath = '~/app'"), t: t}
	tmux := s.InstallClaude(t)
	s.job, s.address, s.token = s.ServePage()
	b := s.browse(390, 800, "light")
	b.Press("New agent")
	b.Do("await page.getByLabel('Name and branch').fill('task'); await page.getByLabel('Its first prompt').fill('a prompt')")
	b.Do("await page.reload()")
	b.Press("New agent")
	b.Want("page.getByLabel('Its first prompt').inputValue()", `"a prompt"`)
	b.Press("Start")
	b.Do("await page.getByRole('heading', {name: 'task'}).waitFor()")
	b.Open(s.address + "/#/sessions")
	b.Press("Processes")
	b.See("MiB")
	fixture.Pane{Tmux: tmux, ID: s.Only().Terminal.Tmux}.Await("ready")
	tmux.Run("kill-server")
	b.Open(s.address + "/#/")
	b.See("1 session is lost")
	b.Open(s.address + "/#/sessions")
	b.See("Resume all")
	b.Want("page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)", "true")
	b.Press("Resume all")
	b.See("Resumed.")
	b.Open(s.address + "/#/agent/" + string(s.Only().ID))
	b.Press("More actions")
	b.Press("Stop")
	b.See("This ends claude")
	b.Press("Stop it")
	b.See("It has ended.")
	b.Do("await page.reload()")
	b.Press("Resume")
	b.Do("await page.getByLabel('Send a prompt').waitFor()")
	s.Only("task")
}
