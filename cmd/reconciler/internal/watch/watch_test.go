package watch

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func newHome(t *testing.T, settings string) *fixture.Home {
	t.Parallel()
	return fixture.NewConfinedHome(t, settings)
}

// open runs a line of shell in a real tmux, and shows its exit code afterwards.
func open(t *testing.T, home *fixture.Home, width, height int, line string) fixture.Pane {
	return home.Tmux(t, "watch").Session(width, height, line+`; echo "exit $?"; cat`)
}

func resize(pane fixture.Pane, width, height int) {
	pane.Run("resize-window", "-t", pane.ID, "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

// awaitSelected waits until the selected row has a text.
func awaitSelected(pane fixture.Pane, text string) {
	pane.Until("the selection on "+text, func(screen string) bool {
		_, rest, _ := strings.Cut(screen, cursor)
		row, _, _ := strings.Cut(rest, "\n")
		return strings.Contains(row, text)
	})
}

func awaitGone(pane fixture.Pane, text string) {
	pane.Until("no "+text, func(screen string) bool { return strings.Contains(screen, "Agents") && !strings.Contains(screen, text) })
}

// five declares agents in two repositories, of which one needs a person and one is a subagent.
func five(home *fixture.Home) {
	home.Repo("api", "acme/api")
	home.Declare("a", agent.Working, "--branch", "login")
	home.Declare("b", agent.Working, "--branch", "login", "--tool", "helper", "--parent", "a")
	home.Declare("c", agent.Idle, "--worktree", "api", "--branch", "機能/日本語のブランチ")
	home.Declare("d", agent.Done, "--worktree", "api", "--branch", "limits")
	home.OK("seen", "--all")
	home.Declare("e", agent.NeedsInput, "--branch", "eng-612", "--pr", "637")
}

func TestFromNoAgentsToOneAndBack(t *testing.T) {
	home := newHome(t, fixture.FragileSource)
	pane := open(t, home, 80, 24, "echo before; reconciler watch")
	pane.Await("No agents are running.", "reconciler doctor")
	pane.Press("Down", "Enter", "G", "d", "d")
	claude := home.StartClaude("app")
	claude.SetStatus("waiting", "permission prompt")
	pane.Await("1 needs input", "Needs you", "claude", "app", "permission")
	home.BreakSource()
	pane.Await("claude", "! provider:fragile failed")
	claude.Kill()
	pane.Await("died")
	pane.Press("Space")
	pane.Await("No agents are in sight.", "! provider:fragile failed")
	pane.Press("q")
	pane.Await("before\nexit 0")
}

func TestItGivesTheTerminalBack(t *testing.T) {
	home := newHome(t, "")
	pane := home.Tmux(t, "watch").Session(80, 24, "PS1='ready> ' exec sh -i")
	pane.Await("ready>")
	pane.Press(`sh -c 'echo $$ >pid; exec reconciler watch'`, "Enter")
	pane.Await("No agents")
	pane.Press("C-z")
	pane.Await("Stopped", "ready>")
	pane.Press("fg; echo exit $?", "Enter")
	pane.Await("No agents")
	pid, err := strconv.Atoi(strings.TrimSpace(home.Read("pid")))
	fixture.Must(t, err)
	fixture.Must(t, syscall.Kill(pid, syscall.SIGTERM))
	pane.Await("exit 0", "ready>")
	if modes := pane.Format("#{alternate_on} #{cursor_flag}"); modes != "0 1" {
		t.Errorf("the alternate screen and the cursor are left as %s", modes)
	}
}

func TestItNeedsATerminal(t *testing.T) {
	switch result := newHome(t, "").Run("watch"); {
	case result.Code != 2:
		t.Errorf("got %+v, want exit 2", result)
	case result.Stdout != "":
		t.Errorf("got %+v, want nothing on standard output", result)
	case !strings.Contains(result.Stderr, "reconciler events"):
		t.Errorf("got %+v, want the advice to use `reconciler events`", result)
	}
}

func TestSectionsWideCharactersAndResizing(t *testing.T) {
	home := newHome(t, "")
	five(home)
	pane := open(t, home, 130, 24, "reconciler watch")
	screen := pane.Await("Needs you", "eng-612", "#637", "Others", "login", "└ login-", "機能/日本語のブランチ", "limits", "┬", "q quit")
	titles, _, _ := strings.Cut(strings.Split(screen, "\n")[1], "TOOL")
	for line := range strings.Lines(screen) {
		if left, _, isRow := strings.Cut(line, " bot "); isRow && strings.Contains(left, "日本語") && ansi.StringWidth(left)+1 != len(titles) {
			t.Errorf("the columns are out of line in:\n%s", screen)
		}
	}
	resize(pane, 30, 24)
	pane.Await("▲1", "▲ eng-612", "waiting", "└ login-", "○ 機能/日本語", "‹Summary›", "changes", "enter jump")
	pane.Press("?")
	pane.Await("Move", "filter", "Answer", "more lines")
	resize(pane, 3, 2)
	pane.Press("Escape")
	pane.Await(cursor)
	resize(pane, 130, 24)
	pane.Await("Needs you", "└ login-", "┬")
	pane.Press("C-c")
	pane.Await("exit 0")
}

func TestTheSelectionStaysOnItsAgent(t *testing.T) {
	home := newHome(t, "")
	five(home)
	pane := open(t, home, 110, 30, "reconciler watch")
	awaitSelected(pane, "eng-612")
	pane.Press("j", "Down", "G", "k", "Down")
	awaitSelected(pane, "limits")
	home.Declare("a", agent.NeedsInput)
	pane.Await("Needs you 3", "└ login-", cursor, "limits")
	awaitSelected(pane, "limits")
	home.Declare("d", agent.NeedsInput, "--worktree", "api")
	pane.Await("Needs you 4")
	awaitSelected(pane, "limits")
	home.OK("declare", "--id", "d", "--end")
	awaitSelected(pane, "日本語")
}

func TestFiltering(t *testing.T) {
	home := newHome(t, "")
	five(home)
	pane := open(t, home, 110, 20, "reconciler watch --tool bot")
	pane.Await("login", "limits")
	awaitGone(pane, "helper")
	pane.Press("/", "API 日本語q")
	pane.Await("No agent matches.", "/API 日本語q")
	pane.Press("BSpace", "Enter")
	awaitSelected(pane, "日本語")
	awaitGone(pane, "limits")
	pane.Press("Escape")
	pane.Await("eng-612", cursor, "日本語", "limits")
}

func TestTwoHundredAgents(t *testing.T) {
	home := newHome(t, fixture.FragileSource)
	var runs []fixture.Fields
	for i := range 199 {
		runs = append(runs, fixture.Fields{"id": fmt.Sprint(i), "dir": home.Path("app"), "status": "running", "started": time.Now()})
	}
	home.Write("runs/all.json", fixture.JSON(t, runs))
	home.Declare("last", agent.Idle, "--branch", "the-last")
	pane := open(t, home, 100, 20, "reconciler watch")
	pane.Await("199 working", "1/200")
	pane.Press("NPage")
	pane.Await(" 11/200")
	pane.Press("G")
	pane.Await(cursor, "the-last", "200/200")
	home.Declare("last", agent.NeedsInput)
	pane.Await("Needs you", cursor, "the-last", " 1/200")
}

func TestChangesCollisionsAndTheDiff(t *testing.T) {
	home := newHome(t, "")
	for _, name := range []string{"left", "right"} {
		home.Declare(name, agent.Idle, "--worktree", home.Worktree("app", name, name), "--name", name+"-agent")
	}
	home.Write("left/auth.go", "left line\n")
	home.Git("left", "add", ".")
	home.Git("left", "commit", "-qm", "Left")
	pane := open(t, home, 110, 30, `GIT_PAGER='cat; read -r _ </dev/tty' reconciler watch`)
	pane.Await("changes  1 commit +1 -0", "as of", "auth.go +1 -0")
	pane.Press("D")
	pane.Await("1 file and 1 commit against main", "+left line")
	pane.Press("D")
	pane.Await("diff --git", "+left line")
	pane.Press("Enter")
	pane.Await("Agents")
	pane.Press("q", "j")
	pane.Await("changes  none")
	pane.Press("D")
	pane.Await("Nothing has changed against main.")
	pane.Press("q")
	home.Write("right/auth.go", "right line\n")
	pane.Press("r", "Right")
	pane.Await("left-agent", "conflict", "[Changes]", "1 uncommitted", "conflict with left-agent in auth.go", "* auth.go +1 -0 conflict")
}

func TestAFileThatChangesUnderAnIdleAgentIsNoticed(t *testing.T) {
	home := newHome(t, "")
	home.Declare("a", agent.Idle)
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("changes  none")
	home.Write("app/new", "one\n")
	pane.Await("1 uncommitted", "* new")
}

func TestTheReasonsAreBehindAKey(t *testing.T) {
	home := newHome(t, "")
	claude := home.StartClaude("app")
	home.Declare(claude.SessionID, agent.Done, "--tool", "claude")
	claude.SetStatus("busy", "")
	pane := open(t, home, 80, 30, "reconciler watch")
	if screen := pane.Await("working", "~/app"); strings.Contains(screen, "claude-session") {
		t.Errorf("the source is shown unasked:\n%s", screen)
	}
	pane.Press("w")
	pane.Await("claude-session: ", "declared says done", strconv.Itoa(claude.PID), "Timeline", "working")
	claude.SetStatus("waiting", "permission prompt")
	pane.Await("Timeline", "permission", "working")
	pane.Press("d")
	awaitGone(pane, "Timeline")
}

func TestNamingMutingAndWorkingDownToZero(t *testing.T) {
	home := newHome(t, "")
	home.Declare("a", agent.Done, "--branch", "first")
	home.Declare("b", agent.Done, "--branch", "second")
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("Unseen 2", "finished")
	awaitSelected(pane, "first")
	pane.Press("R", "log bug", "Left", "Left", "Left", "BSpace", "in-", "Enter", "m")
	pane.Await("login-bug", "muted")
	if a := home.Only("login-bug"); !a.Muted {
		t.Errorf("it is not muted: %+v", a)
	}
	pane.Press("M")
	pane.Await("Alerts are muted for 59m")
	pane.Press("Space")
	pane.Await("Unseen 1")
	pane.Press("Space")
	awaitGone(pane, "Unseen")
}

func TestAnAgentThatDiedIsListedUntilItIsSeen(t *testing.T) {
	home := newHome(t, "")
	claude := home.StartClaude("app")
	claude.Event("UserPromptSubmit", nil)
	claude.SetStatus("busy", "")
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("1 working")
	claude.Kill()
	pane.Await("1 died", "Unseen 1", "✗", "died", "space seen")
	pane.Press("Space")
	pane.Await("No agents are running.")
}

func TestUsageComesFromTheTranscript(t *testing.T) {
	home := newHome(t, "")
	home.StartClaude("app").WriteTranscript("Count me", "Done.", 50_000)
	open(t, home, 160, 30, "reconciler watch").Await("CONTEXT", "COST", "$", "Count me", "context", "50.0k tokens")
}

func TestTheMouseSelects(t *testing.T) {
	home := newHome(t, "")
	five(home)
	pane := open(t, home, 80, 30, "reconciler watch")
	above, _, _ := strings.Cut(pane.Await("limits"), "limits")
	pane.Press(fmt.Sprintf("\x1b[<0;5;%dM", strings.Count(above, "\n")+1))
	awaitSelected(pane, "limits")
	pane.Press("\x1b[<64;5;3M") // the wheel, upwards
	awaitSelected(pane, "日本語")
}

func TestTheScreenIsLiveAndKeepsOnlyItsColours(t *testing.T) {
	home := newHome(t, "")
	server := home.Tmux(t, "desk")
	there := server.Session(80, 24, `printf '\033[35mpurple\033[m \033]8;;http://localhost/\033\\link\033]8;;\033\\\n'; exec cat`)
	there.Run("rename-window", "-t", there.ID, "my-window")
	home.Declare("a", agent.Working, "--pid", strconv.Itoa(there.PID))
	pane := open(t, home, 160, 30, "reconciler watch")
	pane.Await("my-window", "Screen", "purple link")
	fixture.WantIn(t, pane.Screen("-e"), "\x1b[35mpurple")
	if screen := pane.Screen("-e"); strings.Contains(screen, "localhost") {
		t.Errorf("the link came through: %q", screen)
	}
	there.Press("typed later", "Enter")
	pane.Await("typed later")
	home.OK("declare", "--id", "a", "--end")
	awaitGone(pane, "purple")
}

func TestTheTimelineBeginsWithTheJournal(t *testing.T) {
	home := newHome(t, "hooks = false\nnotify.desktop = false")
	daemon := home.StartDaemon()
	for _, state := range []agent.State{agent.NeedsInput, agent.Idle} {
		home.Declare("a", state)
		daemon.Await("transition", "to="+string(state))
	}
	daemon.Stop(syscall.SIGTERM)
	pane := open(t, home, 140, 30, "reconciler watch")
	pane.Await("Summary")
	pane.Press("w")
	pane.Await("Timeline", "idle", "waiting")
}

func TestColours(t *testing.T) {
	home := newHome(t, "")
	home.Declare("a", agent.NeedsInput, "--worktree", home.Worktree("app", "a\x1b[41mb", "topic"))
	server := home.Tmux(t, "watch")
	server.Session(80, 24, "cat")
	// tmux tells a program the background of its window's style.
	for _, c := range []struct{ background, env, alert, selection string }{
		{"#101010", "", "33m", "48;5;237m"}, {"#ffffff", "", "38;5;130m", "48;5;254m"}, {"#ffffff", "NO_COLOR=1", "", ""},
	} {
		server.Run("set", "-g", "window-style", "bg="+c.background)
		pane := server.Session(80, 24, c.env+" reconciler watch")
		pane.Await(cursor+"▲", "none", "[41mb")
		fixture.Eventually(t, "the colours for "+c.background, func() bool {
			screen := pane.Screen("-e")
			return strings.Contains(screen, c.alert) && strings.Contains(screen, c.selection)
		})
		switch screen := pane.Screen("-e"); {
		case strings.Contains(screen, "\x1b[41m"):
			t.Errorf("%+v: got %q, want no red background", c, screen)
		case c.env != "" && strings.Contains(screen, "\x1b"):
			t.Errorf("%+v: got %q, want no escape sequence", c, screen)
		}
	}
}

func TestEnterJumps(t *testing.T) {
	home := newHome(t, "")
	server := home.Tmux(t, "desk")
	server.Session(80, 24, "reconciler watch")
	there := server.Open("echo this is the agent; exec cat", "new-window")
	home.Declare("lost", agent.NeedsInput, "--branch", "lost")
	home.Declare("there", agent.Working, "--branch", "there", "--pid", strconv.Itoa(there.PID))
	terminal := open(t, home, 80, 24, "tmux -u -S "+server.Socket+" attach")
	terminal.Await("lost", "there")
	terminal.Press("g", "Enter")
	terminal.Await("cannot jump", "~/app")
	terminal.Press("j", "Enter")
	terminal.Await("this is the agent")
}

func TestIntegrationsShowTheDiffFirst(t *testing.T) {
	home := newHome(t, "claude-hooks = false\n")
	const settings, original = ".claude/settings.json", "{\"model\": \"opus\"}\n"
	home.Write(settings, original)
	pane := open(t, home, 100, 200, "reconciler watch")
	pane.Await("No agents")
	pane.Press("I")
	pane.Await("Integrations", cursor+"[ ] claude", "off", "Claude Code", "gemini", "absent")
	pane.Press("Enter")
	pane.Await("Turn claude on?", "+++ ~/"+settings, "reconciler/hook", "y apply")
	pane.Press("Enter", "n")
	pane.Await("[ ] claude")
	if got := home.Read(settings); got != original {
		t.Errorf("changed without a yes: %s", got)
	}

	pane.Press("Enter")
	pane.Await("Turn claude on?")
	const edited = "{\n  \"model\": \"sonnet\",\n  \"verbose\": true\n}\n"
	home.Write(settings, edited)
	pane.Press("y")
	pane.Await("The files have changed")
	pressCalmly(pane, "y", "[x] claude", "installed", "claude is on.")
	home.OK("once", "--check")

	fixture.Must(t, os.WriteFile(home.Path(settings), []byte(edited), 0o600))
	pane.Press("r")
	pane.Await("[x] claude", "drifted", "m repair")
	for _, step := range [][3]string{{"m", "Turn claude on?", "installed"}, {"Enter", "Turn claude off?", "[ ] claude"}} {
		pane.Press(step[0])
		pane.Await(step[1])
		pane.Press("y")
		pane.Await(step[2])
	}
	if got := home.Read(settings); got != edited {
		t.Errorf("after turning it off: %s", got)
	}
}

func TestAQuietScreenIsNotReadAgainUntilItHasOutput(t *testing.T) {
	fixture.Slow(t)
	home := newHome(t, "")
	there := home.Tmux(t, "desk").Session(80, 24, "echo first; exec cat")
	tty := strings.TrimPrefix(there.Format("#{pane_tty}"), "/dev/")
	there.Await("first")
	fixture.Eventually(t, "the terminal counts as quiet", func() bool { return !mayHaveOutput(lastOutput(tty), time.Now()) })
	readAt := time.Now()
	there.Press("second", "Enter")
	there.Await("second", "second")
	if modified := lastOutput(tty); !mayHaveOutput(modified, readAt) {
		t.Errorf("output after %v was missed: the terminal's time is %v", readAt, modified)
	}
}
