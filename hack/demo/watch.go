package main

import (
	"os"
	"time"

	"reconciler/hack/fixture"
)

// demoWatch opens `watch` on eight stand-ins, which take answers, prompts and interrupts.
func demoWatch(p *fixture.Program) {
	home := newHome(p, fixture.ControlOn)
	home.Write("src/app/auth.go", "package app\n\nconst timeout = 30\n")
	home.Git("src/app", "add", ".")
	home.Git("src/app", "commit", "-qm", "Add auth")
	home.OK("seen", "--all")

	session := func(dir, title, reply string) *fixture.ControlPlugin {
		claude := home.StartClaude(dir)
		claude.WriteTranscript(title, reply, 20_000+5_000*len(title))
		return claude.StartControl()
	}
	branch := func(name string) string { return home.Worktree("src/app", "src/app-"+name, name) }
	since := func(s *fixture.ControlPlugin, age time.Duration) {
		s.Set(fixture.Fields{"statusUpdatedAt": time.Now().Add(-age).UnixMilli()})
	}

	login := session(branch("eng-612"), "Fix the login timeout", "")
	home.Write("src/app-eng-612/auth.go", "package app\n\nconst timeout = 60\n")
	home.Git("src/app-eng-612", "commit", "-qam", "Wait longer")
	home.Write("src/app-eng-612/auth_test.go", "package app\n")
	login.Ask("r1", "permission", "Bash", fixture.Fields{"command": "rm -rf build && go test ./...", "description": "Run the tests from a clean build"})
	since(login, 63*time.Minute)

	limits := session(branch("eng-640"), "Add rate limits to the API", "")
	home.Write("src/app-eng-640/auth.go", "package app\n\nconst timeout = 5\n")
	limits.Ask("r2", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{{
		"question": "Where should the counters live?",
		"options":  []fixture.Fields{{"label": "Redis", "description": "Shared by all hosts"}, {"label": "Memory", "description": "No new service"}},
	}}})
	since(limits, 4*time.Minute)

	site := home.Repo("src/site", "acme/site")
	session(site, "Rewrite the pricing page", "The page now has three plans, and the old anchors redirect.\n\nThe tests pass.").Event("Stop", nil)
	session(branch("deps"), "Upgrade the database driver", "").Event("StopFailure", nil)
	search := session(branch("search"), "Index the search table", "")
	search.SetStatus("busy", "")
	since(search, 12*time.Minute)
	since(session(site, "", ""), 3*time.Hour)
	home.Start("aider", home.Repo("src/tools", "acme/tools"))
	home.OK("declare", "--id", "nightly", "--name", "nightly", "--tool", "ci-bot", "--worktree", "src/app", "--state", "working", "--tasks", "2/5")

	cmd := home.Command(fixture.Binary(p), "watch")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	fixture.Must(p, cmd.Run())
}
