package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"reconciler/hack/fixture"
)

// scene is a home in which several agents are at work. Those of Claude Code take answers, prompts and interrupts.
type scene struct {
	*fixture.Home
	// search is in the middle of a turn.
	search *fixture.ControlPlugin
}

const sceneConfig = fixture.ControlOn + `allow.paths = ["~"]
sessions.terminal = [%q, %q]
repo = [{path = "~/src/app", check = ["grep", "-q", "timeout", "auth.go"]}]
`

func newScene(t fixture.T) *scene {
	s := &scene{Home: fixture.NewHome(t)}
	s.Env = append(s.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	self, err := os.Executable()
	fixture.Must(t, err)
	s.Configure(fmt.Sprintf(sceneConfig, self, terminalArgument))
	s.Write(".gitconfig", "[user]\nname = Demo\nemail = demo@example.invalid\n")
	s.WriteClaude()
	t.Cleanup(s.stopStarted)

	s.Repo("src/app", "acme/app")
	s.Write("src/app/auth.go", "package app\n\nconst timeout = 30\n")
	s.commit("src/app", "Add auth")
	s.OK("seen", "--all")
	s.startAgents()
	return s
}

func (s *scene) startAgents() {
	build := s.claude(s.branch("clean-build"), "Make the build start clean", "", 1_400_000)
	s.Write("src/app-clean-build/Makefile", "test:\n\tgo test ./...\n")
	s.commit("src/app-clean-build", "Add a target for the tests")
	build.Ask("r1", "permission", "Bash", fixture.Fields{"command": "rm -rf build && go test ./..."})
	backdate(build, 9*time.Minute)

	limits := s.claude(s.branch("rate-limits"), "Add rate limits to the API", "", 620_000)
	s.Write("src/app-rate-limits/limits.go", "package app\n\nconst perMinute = 600\n")
	limits.Ask("r2", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{{
		"question": "Where should the counters live?",
		"options":  []fixture.Fields{{"label": "Redis", "description": "Shared by all hosts"}, {"label": "Memory", "description": "No new service"}},
	}}})
	backdate(limits, 4*time.Minute)

	reply := "The page now has three plans, and the old anchors redirect.\n\nThe tests pass."
	s.claude(s.Repo("src/site", "acme/site"), "Rewrite the pricing page", reply, 900_000).Event("Stop", nil)

	s.search = s.claude(s.branch("search"), "Index the search table", "", 2_100_000)
	s.search.SetStatus("busy", "")
	backdate(s.search, 12*time.Minute)

	s.reporting("opencode", s.branch("db-driver"), "working")
	s.reporting("pi", s.Repo("src/docs", "acme/docs"), "idle")
}

// claude starts a session that has been billed for so many tokens, in responses of a usual size.
func (s *scene) claude(dir, prompt, reply string, tokens int) *fixture.ControlPlugin {
	const responses = 20
	claude := s.StartClaude(dir)
	chat := s.Chat(claude.SessionID, dir)
	chat.Tokens = tokens / responses
	chat.Prompt(prompt)
	for i := range responses {
		chat.Call("Read", fixture.Fields{"file_path": fmt.Sprintf("part%d.go", i)}).Result(false)
	}
	if reply != "" {
		chat.Reply(reply)
	}
	return claude.StartControl()
}

// reporting starts a tool whose plugin reports its state.
func (s *scene) reporting(tool, dir, state string) {
	standIn := s.Start(tool, dir)
	session := fixture.Fields{"id": "session-of-" + tool, "dir": dir, "state": state}
	report := fixture.Fields{"version": 1, "pid": standIn.PID, "sequence": 1, "sessions": []fixture.Fields{session}}
	standIn.Hook(tool, "report", fixture.JSON(s.T, report))
}

func backdate(session *fixture.ControlPlugin, age time.Duration) {
	session.Set(fixture.Fields{"statusUpdatedAt": time.Now().Add(-age).UnixMilli()})
}

func (s *scene) branch(name string) string { return s.Worktree("src/app", "src/app-"+name, name) }

func (s *scene) commit(dir, message string) {
	s.Git(dir, "add", ".")
	s.Git(dir, "commit", "-qm", message)
}

// command prepares a call of reconciler in the main checkout.
func (s *scene) command(args ...string) *exec.Cmd {
	cmd := s.Command(fixture.Binary(s.T), args...)
	cmd.Dir = s.Path("src/app")
	return cmd
}

// stopStarted ends the agents that `new` started. The fixture has ended the others by then.
func (s *scene) stopStarted() {
	for _, a := range s.Who("--tool", "claude").Agents {
		s.Run("stop", "--yes", string(a.ID))
	}
}
