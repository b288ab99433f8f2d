// Demo shows the real binary in a throwaway home. Its agents are stand-ins: real processes in real
// git worktrees, with the files that Claude Code would write for them. With the argument
// "watch", it opens the live view.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reconciler/hack/fixture"
)

func main() {
	body := demo
	if slices.Contains(os.Args[1:], "watch") {
		body = demoWatch
	}
	if !fixture.RunProgram(body) {
		os.Exit(1)
	}
}

func newHome(p *fixture.Program, settings string) *fixture.Home {
	home := fixture.NewHome(p)
	home.Env = append(home.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	home.Configure(settings + "[allow]\npaths = [\"~\"]\n")
	home.Write(".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n")
	home.Repo("src/app", "acme/app")
	return home
}

func demo(p *fixture.Program) {
	home := newHome(p, "")
	fmt.Println("This is the real reconciler, in a throwaway home. The agents are stand-in processes.")

	session := func(dir, status, waitingFor string, age time.Duration) *fixture.Claude {
		claude := home.StartClaude(dir)
		claude.Set(fixture.Fields{"status": status, "waitingFor": waitingFor, "statusUpdatedAt": time.Now().Add(-age).UnixMilli()})
		return claude
	}
	waiting := session(home.Worktree("src/app", "src/app-612", "eng-612"), "waiting", "permission prompt", 63*time.Minute)
	working := session(home.Worktree("src/app", "src/app-640", "eng-640"), "busy", "", 4*time.Minute)
	session(home.Repo("src/site", "acme/site"), "idle", "", 12*time.Minute).Event("Stop", nil)
	home.Start("aider", home.Repo("src/tools", "acme/tools"))
	home.OK("declare", "--id", "nightly", "--tool", "ci-bot", "--worktree", "src/app", "--state", "working")

	show := func(story string, args ...string) {
		fmt.Printf("\n# %s\n$ %s\n", story, strings.TrimSpace("reconciler "+strings.Join(args, " ")))
		cmd := home.Command(fixture.Binary(p), args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		fixture.Must(p, cmd.Run())
	}
	show("Who needs you?")
	waiting.SetStatus("busy", "")
	working.Kill()
	show("The prompt is approved, and another agent is killed. Neither fires a hook.")
	show("What would installing Claude's hooks change?", "install", "claude", "--dry-run")
}
