package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func said(t *testing.T, output string) (texts []string) {
	t.Helper()
	for _, m := range fixture.Decode[app.Log](t, output).Messages {
		texts = append(texts, fmt.Sprint(m.Role, ": ", m.Text))
	}
	return texts
}

func wantEqual[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAnEndedSessionIsReadByItsIDOrLabel(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	chat := home.Chat("one", home.Worktree(home.Repo("api", "acme/api"), "api-login", "login"))
	chat.Branch = "login"
	chat.Prompt("Add a login").Reply("Old").Prompt("Test it\x1b]0;x\a").Call("Bash", fixture.Fields{"command": "go test\nrm x"}).Result(true).Reply("**Done**")
	last := []string{"user: Test it\x1b]0;x\a", "tool: go test\nrm x", "assistant: **Done**"}
	for _, word := range []string{chat.ID().Short(), "login"} {
		wantEqual(t, "the last turn", said(t, home.OK("log", word, "--last=1", "--json")), last)
		fixture.WantIn(t, home.OK("peek", word), "Last reply:\n  **Done**")
	}
	fixture.WantIn(t, home.OK("log", "login"), "  Add a login\n", "Test it<U+001B>]0;x<U+0007>", "→ Bash (failed): go test ↵ rm x\n", "  **Done**\n")

	other := home.Chat("two", chat.Dir)
	other.Prompt("Again")
	if result := home.Run("log", "login"); result.Code != 2 || !strings.Contains(result.Stderr, string(other.ID())) {
		t.Errorf("a word that means two sessions gives %+v", result)
	}
	running := home.StartClaude(chat.Dir)
	home.Chat(running.SessionID, chat.Dir).Prompt("Now")
	wantEqual(t, "the running one", said(t, home.OK("log", "login", "--json")), []string{"user: Now"})
}

func TestALabelDoesNotLoseToTheStartOfAnotherSessionsID(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	other := home.Chat("other", home.Path("app")).Prompt("Other")
	label := string(other.ID()[:2])
	meant := home.Chat("meant", home.Path(label)).Prompt("Meant")
	result := home.Run("log", label)
	wantEqual(t, "the exit code", result.Code, 2)
	fixture.WantIn(t, result.Stderr, string(other.ID()), string(meant.ID()))
}

func TestANameThatClaudeMadeFromAPromptIsNoLabel(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	chat := home.Chat("one", home.Path("app")).Prompt("Fix the login bug")
	for _, c := range [][2]string{{"mine", "mine"}, {"Fix the login bug (Branch 2)", "app"}} {
		home.Append(chat.Path, fixture.JSON(t, fixture.Fields{"type": "custom-title", "customTitle": c[0]}))
		wantEqual(t, "the labels", found(t, home), c[1:])
	}
}

func TestFollowPrintsEachMessageOnceAndEndsWithTheAgent(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude("app")
	chat := home.Chat(claude.SessionID, claude.Dir).Prompt("zero").Reply("nil").Prompt("one")
	job := home.Launch("log", string(chat.ID()), "--follow", "--last=1", "--json")
	for _, text := range []string{"one", "two", "three"} {
		fixture.Eventually(t, text+" is printed", func() bool { return strings.Contains(job.Output(), text) })
		chat.Reply(map[string]string{"one": "two", "two": "three", "three": "three"}[text])
	}
	claude.Kill()
	var got []string
	for line := range strings.Lines(job.Result().Stdout) {
		got = append(got, said(t, line)...)
	}
	wantEqual(t, "the messages", got, []string{"user: one", "assistant: two", "assistant: three", "assistant: three"})
}

func found(t *testing.T, home *fixture.Home, args ...string) (labels []string) {
	t.Helper()
	for _, session := range fixture.Decode[searchJSON](t, home.OK(append([]string{"search", "--json"}, args...)...)).Sessions {
		labels = append(labels, session.Label)
	}
	return labels
}

func TestSearchMatchesWhatWasSaidAndRun(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	newer, older := home.Chat("n", home.Repo("newer", "acme/newer")), home.Chat("o", home.Repo("older", "acme/older"))
	newer.Prompt("The PASSWORD hash").Call("Edit", fixture.Fields{"file_path": newer.Dir + "/oauth.py", "new_string": `say "Größe" <b>`}).Result(false)
	newer.Call("Write", fixture.Fields{"file_path": newer.Dir + "/auth.py"}).Result(true).Call("Read", fixture.Fields{"file_path": newer.Dir + "/auth.py"})
	older.At = time.Now().Add(-72 * time.Hour) // Its file is written last.
	older.Prompt("Hello").Reply("One\nA password hash\nThree")
	helper := home.Chat("o/subagents/agent-1", older.Dir)
	helper.At = older.At
	helper.Prompt("errand").Call("Write", fixture.Fields{"file_path": "src/auth.py"}).Result(false)
	for search, want := range map[string][]string{
		"": {"newer", "older"}, "password HASH": {"newer", "older"}, `"GRÖßE" <B>`: {"newer"}, "hash\nthree": {"older"},
		"sessionId": nil, "file_path": nil, "assistant": nil, fixture.ToolOutput: nil,
		"--file=auth.py": {"older"}, "--file=./older/src/auth.py": {"older"}, "--file=oauth.py|hello": nil, "--file=oauth.py|hash": {"newer"},
		"hash|--since=1d": {"newer"}, "hash|--until=1d": {"older"}, "--until=1d": {"older"}, "--repo=older": {"older"}, "--tool=codex": nil, "--limit=1": {"newer"},
	} {
		wantEqual(t, "search "+search, found(t, home, strings.FieldsFunc(search, func(r rune) bool { return r == '|' })...), want)
	}
	fixture.WantIn(t, home.OK("search", "hash"), older.ID().Short(), "older  claude  acme/older · main\n  claude: A password hash\n")
}

func TestSearchNamesAFileThatItCannotRead(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Chat("good", home.Path("app")).Prompt("needle")
	pipe := home.Path(".claude/projects/app/pipe.jsonl")
	fixture.Must(t, syscall.Mkfifo(pipe, 0o600))
	database := home.Write(".local/share/opencode/opencode.db", strings.Repeat("not a database", 100))
	packed := home.Write(".codex/sessions/rollout-2026-01-02T03-04-05-x.jsonl.zst", "not compressed")
	result := home.Run("search", "needle")
	fixture.WantIn(t, result.Stdout, "You: needle")
	fixture.WantIn(t, result.Stderr, pipe, database, packed)
}

func TestAllowAndHiddenTextHoldForStoredSessions(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	mine, theirs := home.Chat("m", home.Repo("mine", "acme/mine")), home.Chat("t", home.Repo("theirs", "client/theirs"))
	mine.Prompt("secret").Call("Bash", fixture.Fields{"command": "secret"}).Reply("secret")
	theirs.Prompt("secret").Reply("secret")
	// Another repository was in the allowed folder then.
	earlier := home.Write(".codex/sessions/rollout-2026-01-02T03-04-05-x.jsonl", fixture.JSON(t, fixture.Fields{
		"payload": fixture.Fields{"id": "x", "cwd": mine.Dir, "git": fixture.Fields{"repository_url": "https://example.com/client/theirs"}},
	})+"\n"+`{"payload": {"type": "user_message", "message": "earlier"}}`+"\n")
	home.Configure(`allow.repos = ["client/*", "acme/*"]`)
	wantEqual(t, "with both allowed", found(t, home, "earlier"), []string{"mine"})
	home.Configure(`allow.repos = ["acme/*"]`)
	wantEqual(t, "with one allowed", found(t, home, "earlier"), nil)
	fixture.Must(t, os.Remove(earlier))
	for _, allow := range []string{`allow.repos = ["acme/*"]`, `allow.paths = ["~/mine"]`} {
		home.Configure(allow)
		wantEqual(t, allow, found(t, home, "secret"), []string{"mine"})
		for _, command := range []string{"log", "peek"} {
			if result := home.Run(command, string(theirs.ID())); result.Code == 0 || result.Stdout != "" {
				t.Errorf("with %s, %s gives %+v", allow, command, result)
			}
		}
	}
	home.Configure("privacy.show_text = false")
	for _, args := range []string{"log mine", "log mine --json", "log mine --follow", "peek mine", "search", "search --json", "search secre"} {
		result := home.Run(strings.Fields(args)...)
		if strings.Contains(result.Stdout, "secret") || (result.Code != 0) != (args == "search secre") {
			t.Errorf("%s gives %+v", args, result)
		}
	}
}

func TestASessionOutlastsItsWorktree(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	chat := home.Chat("one", home.Worktree(home.Repo("api", "acme/api"), "api/trees/fix", "fix"))
	chat.Branch = "fix"
	chat.Prompt("Fix it").Reply("Fixed")
	fixture.Must(t, os.RemoveAll(chat.Dir))
	wantEqual(t, "in its repository", found(t, home, "--repo=acme/api"), []string{"fix"})
	fixture.WantIn(t, home.OK("peek", "fix"), "Fixed")
}

func TestAWorkingRowShowsItsCallAndALoopIsAlerted(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, `notify = {on = ["stuck", "budget"], budget_usd = 0.5, desktop = false, command = ["sh", "-c", "cat >>alerts"]}`)
	home.Write("alerts", "")
	daemon := home.StartDaemon("--interval=100ms")
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	const canary = "xanthic-canary"
	chat := home.Chat(claude.SessionID, claude.Dir).Prompt(canary)
	for range 4 {
		chat.Call("Bash", fixture.Fields{"command": canary}).Result(false)
	}
	daemon.Passes(3)
	wantEqual(t, "alerts after four calls", home.Read("alerts"), "")
	chat.Tokens = 1_000_000
	chat.Call("Bash", fixture.Fields{"command": canary})
	wantEqual(t, "the activity", home.Only("--long").Activity, agent.Activity{Tool: "Bash", Since: agent.Stamp(chat.At), Repeats: 5})
	fixture.WantIn(t, home.OK("who", "--long"), "DOING", "Bash ×5 ")
	fixture.Eventually(t, "both alerts are sent", func() bool { return strings.Count(home.Read("alerts"), "\n") == 2 })
	fixture.WantIn(t, home.Read("alerts"), `"stuck":{"repeats":5}`, `"cost_usd":1`)

	daemon.Stop(syscall.SIGTERM)
	daemon = home.StartDaemon("--interval=100ms")
	chat.Result(false).Call("Bash", fixture.Fields{"command": canary})
	daemon.Passes(10)
	daemon.Stop(syscall.SIGTERM)
	if alerts := home.Read("alerts"); strings.Count(alerts, "\n") != 2 || strings.Contains(alerts+home.OK("who", "--long", "--json"), canary) {
		t.Errorf("an alert is repeated, or has the command: %s", alerts)
	}
}

// Claude Code's row has an id of its process, which only our own record ties to the session.
func TestAnAgentsIDStillWorksOnceItHasEnded(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "notify.desktop = false")
	daemon := home.StartDaemon("--interval=100ms")
	process, _ := home.StartInTerminal("claude", "app")
	claude := home.AsClaude(process)
	chat := home.Chat(claude.SessionID, claude.Dir).Prompt("Count").Reply("One")
	claude.Set(fixture.Fields{"promptedAt": time.Now().UnixMilli()})
	id := string(home.Only().ID)
	fixture.Eventually(t, "the session is recorded", func() bool {
		stored, _ := os.ReadFile(home.Path(".local/state/reconciler/sessions/sessions.jsonl"))
		return strings.Contains(string(stored), id) && strings.Contains(string(stored), `"prompted":true`)
	})
	fixture.Must(t, os.Remove(claude.File))
	claude.Kill()
	daemon.Passes(10)
	home.OK("seen", "--all")
	for _, word := range []string{id, string(chat.ID())} {
		fixture.WantIn(t, home.OK("peek", word), "Last reply:\n  One")
	}
	fixture.WantIn(t, home.OK("search", "count", "--json"), id)
}

func TestASessionThatWasJustLandedKeepsItsBranch(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	login := home.Worktree("app", "login", "login")
	home.Chat("landed", login).Prompt("Count").Reply("One")
	process, _ := home.StartInTerminal("claude", "login")
	home.OK("declare", "--tool=claude", "--id=landed", "--state=idle", "--pid="+strconv.Itoa(process.PID), "--worktree="+login)
	id := home.Only().ID
	process.Kill()
	recordStopped(home, id, "landed", login, "login")
	home.Git("app", "worktree", "remove", login)
	fixture.WantIn(t, home.OK("search", "count", "--json"), `"branch":"login"`)
}
