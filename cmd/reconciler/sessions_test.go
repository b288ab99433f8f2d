package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// workshop is a home with a repository, a tmux server and a stand-in that `new` can start.
type workshop struct {
	*fixture.Home
	t    *testing.T
	tmux *fixture.Tmux
}

func newWorkshop(t *testing.T, settings string) *workshop {
	t.Parallel()
	home := fixture.NewConfinedHome(t, settings)
	return &workshop{home, t, home.InstallClaude(t)}
}

func (w *workshop) inApp(args ...string) *exec.Cmd {
	cmd := w.Command(fixture.Binary(w.t), args...)
	cmd.Dir = w.Path("app")
	return cmd
}

// start runs `new`, and returns the agent once it takes commands.
func (w *workshop) start(name string, args ...string) agent.Agent {
	w.t.Helper()
	if result := fixture.Finish(w.t, w.inApp(append([]string{"new", name}, args...)...)); result.Code != 0 {
		w.t.Fatalf("new %s: %+v", name, result)
	}
	a := w.Only(name)
	w.pane(a).Await("ready")
	return a
}

// byHand starts the stand-in from a shell, and gives it a turn.
func (w *workshop) byHand(name, before, flags string) agent.Agent {
	w.t.Helper()
	pane := w.tmux.Open("cd ~/app && exec sh -i", "new-session", "-s", name, "-n", "mine")
	pane.Press(before+" claude --name="+name+" "+flags, "Enter")
	pane.Await("ready")
	a := w.Only(name)
	w.do(a, "turn")
	return a
}

func (w *workshop) pane(a agent.Agent) fixture.Pane {
	return fixture.Pane{Tmux: w.tmux, ID: a.Terminal.Tmux}
}

// do has an agent run a line of shell.
func (w *workshop) do(a agent.Agent, line string) {
	w.t.Helper()
	done := w.Path("done")
	w.tmux.Run("send-keys", "-t", a.Terminal.Tmux, line+"; touch ~/done", "Enter")
	fixture.Eventually(w.t, line+" has run", func() bool { return os.Remove(done) == nil })
}

func (w *workshop) ran(a agent.Agent, what string) string {
	w.t.Helper()
	return w.Read(fmt.Sprintf("ran/%d/%s", a.PID, what))
}

func (w *workshop) awaitLabels(running, lost string) {
	w.t.Helper()
	labels := func(agents []agent.Agent) string {
		var words []string
		for _, a := range agents {
			words = append(words, a.Label)
		}
		slices.Sort(words)
		return strings.Join(words, " ")
	}
	fixture.Eventually(w.t, fmt.Sprintf("%q run and %q are lost", running, lost), func() bool {
		snapshot := w.Who()
		return labels(snapshot.Agents) == running && labels(snapshot.Lost) == lost
	})
}

func (w *workshop) wantNothingMade() {
	w.t.Helper()
	listed := fixture.Finish(w.t, w.Command("sh", "-c", "git -C app branch --format='%(refname)'; ls -d app* app/.git/worktrees/*")).Stdout
	if listed != "refs/heads/main\napp\n" || len(w.Who().Agents)+len(w.Who().Lost) > 0 {
		w.t.Errorf("want only main and app, and no agent; got:\n%s%s", listed, w.OK("who"))
	}
}

func (w *workshop) wantFailure(want string, args ...string) {
	w.t.Helper()
	if result := fixture.Finish(w.t, w.inApp(args...)); result.Code == 0 || !strings.Contains(result.Stderr, want) {
		w.t.Errorf("%v: got %+v, want a failure with %q", args, result, want)
	}
}

func alive(pid int) bool {
	_, ok := process.NewTable().Get(pid)
	return ok
}

// spawn has an agent start a process that outlives it, and returns its pid.
func (w *workshop) spawn(a agent.Agent, command string) int {
	w.t.Helper()
	w.do(a, "(trap '' HUP; "+command+" >/dev/null 2>&1 & echo $! >~/spawned)")
	pid, _ := strconv.Atoi(strings.TrimSpace(w.Read("spawned")))
	var info process.Info
	fixture.Eventually(w.t, command+" runs", func() bool {
		info, _ = process.NewTable().Get(pid)
		return slices.Contains(strings.Fields(command), info.Name)
	})
	w.t.Cleanup(func() { _ = process.Signal(info, syscall.SIGKILL) })
	return pid
}

func TestSessionsNewMakesAWorktreeAndPassesThePromptUnchanged(t *testing.T) {
	w := newWorkshop(t, "[[repo]]\npath = '~/app'\nsetup = ['sh', '-c', 'cp .env was-set-up']")
	w.Write("app/.worktreeinclude", ".env\n")
	w.Write("app/.env", "KEY=1")
	w.Write("app/other", "")
	w.Env = append(w.Env, "API_KEY=a-secret", "CLAUDE_CODE_MESSAGING_TOKEN=callers")
	const prompt = "doctor $(touch made) `id` 'q' #{pane_id}\n\tsecond line;"
	a := w.start("fix/login;", prompt, "--", "--append-system-prompt", "some prose")

	if a.Worktree.Path != w.Path("app-fix-login;") || a.Worktree.Branch != "fix/login;" || a.Terminal.WindowName+a.Terminal.Label != "reconciler:0" {
		t.Errorf("it is in %+v and %+v", a.Worktree, a.Terminal)
	}
	if _, err := os.Stat(a.Worktree.Path + "/other"); err == nil || w.Read(a.Worktree.Path+"/was-set-up") != "KEY=1" {
		t.Error("want .env copied before the setup, and nothing else")
	}
	if got := w.ran(a, "input"); got != prompt {
		t.Errorf("the prompt is %q, want %q", got, prompt)
	}
	if env := w.ran(a, "env"); !strings.Contains(env, "API_KEY=a-secret") || strings.Contains(env, "callers") {
		t.Errorf("want the caller's variables, but not those of its own agent:\n%s", env)
	}
	if found := fixture.Finish(t, w.Command("grep", "-rlE", "second line|a-secret|some prose", ".local")).Stdout; found != "" {
		t.Errorf("prose or a secret is stored in %s", found)
	}
	w.wantFailure("is named", "new", "fix/login;", "--here")
}

func TestSessionsNewLeavesNothingHalfMade(t *testing.T) {
	w := newWorkshop(t, "[[repo]]\npath = '~/app'\nsetup = ['sh', '-c', 'touch built; test ! -e ~/broken']\n[sessions.command]\ncodex = ['no-such-codex']")
	w.wantFailure("not installed", "new", "a", "--tool", "codex")
	w.wantFailure("no branch or commit", "new", "a", "--base", "nowhere")
	w.wantFailure("cannot be the name", "new", "a..b")
	w.wantFailure("exists already", "new", "main")
	w.Write("app-taken/mine", "kept")
	w.wantFailure("exists already", "new", "taken")
	fixture.WantIn(t, w.Read("app-taken/mine"), "kept")
	fixture.Must(t, os.RemoveAll(w.Path("app-taken")))
	w.Write("fail", "")
	w.wantFailure("Your login has expired", "new", "a")
	w.Write("broken", "")
	w.wantFailure("the setup failed", "new", "a")
	w.wantNothingMade()
}

func TestSessionsNewStartsAtTheNewestBaseWithoutFetching(t *testing.T) {
	w := newWorkshop(t, "")
	w.Git("app", "commit", "--allow-empty", "-m", "Theirs")
	w.Git("app", "update-ref", "refs/remotes/origin/main", "HEAD")
	w.Git("app", "reset", "HEAD^")
	w.Git("app", "switch", "-c", "elsewhere")
	w.Git("app", "config", "core.sshCommand", "touch ~/called; false")
	w.start("task")
	fixture.WantIn(t, fixture.Finish(t, w.Command("git", "-C", "app-task", "log", "-1")).Stdout, "Theirs")
	if _, err := os.Stat(w.Path("called")); err == nil {
		t.Error("it called the remote")
	}
}

func TestSessionsOpenInTheConfiguredTerminal(t *testing.T) {
	w := newWorkshop(t, "[sessions]\nterminal = ['tmux', 'new-session', '-d', '-s', 'own']")
	if a := w.start("task", "--here"); a.Terminal.Label != "own:0" || a.Dir != w.Path("app") {
		t.Errorf("it is in %s at %+v", a.Dir, a.Terminal)
	}
	w.wantFailure("sessions.terminal", "new", "second") // the session's name is taken
}

func TestSessionsThatWereLostComeBackOnceAndAsTheyWere(t *testing.T) {
	w := newWorkshop(t, "")
	cleared := w.start("cleared", "a prompt")
	w.do(cleared, "clear; turn")
	w.start("unprompted")
	w.pane(w.start("quitter", "a prompt")).Press("quit", "Enter")
	w.byHand("manual", "CLAUDE_CONFIG_DIR=~/.claude-work", "--disallowedTools Edit 'Bash(git push)' -- 'some prose'")
	w.awaitLabels("cleared manual unprompted", "")
	w.OK("name", "manual", "manual")
	w.tmux.Run("kill-server")
	w.awaitLabels("", "cleared manual")
	fixture.WantIn(t, w.OK("who"), "2 sessions are lost")

	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if result := w.Run("resume", "--all"); result.Code != 0 {
				t.Errorf("resume: %+v", result)
			}
		})
	}
	both.Wait()
	w.awaitLabels("cleared manual", "")
	fixture.WantIn(t, w.ran(w.Only("cleared"), "args"), "--resume\n11111111-")
	manual := w.Only("manual")
	fixture.WantIn(t, w.ran(manual, "args"), "--disallowedTools\nEdit\nBash(git push)\n")
	fixture.WantIn(t, w.ran(manual, "env"), "CLAUDE_CONFIG_DIR="+w.Path(".claude-work"))
	if got := w.pane(manual).Format("#{session_name}:#{window_name}"); got != "manual:mine" {
		t.Errorf("it is in %s, want manual:mine", got)
	}
	w.wantFailure("running already", "resume", "manual")
}

func TestSessionsThatFailToResumeAreKeptAndEndTheAttempts(t *testing.T) {
	w := newWorkshop(t, "")
	for _, name := range []string{"a1", "b1", "c1", "d1"} {
		w.start("task-"+name, "--here", "a prompt")
	}
	w.tmux.Run("kill-server")
	const all = "task-a1 task-b1 task-c1 task-d1"
	w.awaitLabels("", all)
	w.tmux.Session(80, 24, "cat") // so that the server does not end between two attempts
	w.Write("fail", "")
	fixture.WantIn(t, w.Run("resume", "--all").Stderr, "Your login has expired", "task-d1 was not resumed: it was not tried")
	w.awaitLabels("", all)
	fixture.WantIn(t, w.OK("resume"), "task-a1 could not be resumed last time: it ended at once (exit status 1)")
	fixture.Must(t, os.Remove(w.Path("fail")))
	w.OK("stop", "task-b1", "--yes")
	w.OK("resume", "--all")
	w.awaitLabels("task-a1 task-c1 task-d1", "")
}

func TestSessionsNeverGainPermissions(t *testing.T) {
	w := newWorkshop(t, "[sessions.command]\nclaude = ['claude', '--dangerously-skip-permissions']")
	w.byHand("plain", "", "")
	w.byHand("denied", "", `--settings '{"permissions": {"deny": ["Bash"]}}'`)
	calmed := w.byHand("calmed", "", "--permission-mode bypassPermissions")
	w.do(calmed, `echo '{"permissionMode": "plan"}' >>$root/projects/all/$id.jsonl`)
	w.do(calmed, `echo '{"input": {"permissionMode": "auto"}}' >>$root/projects/all/$id.jsonl`)
	w.OK("stop", "plain", "denied", "calmed", "--yes")
	w.wantFailure("limited by --settings", "resume", "denied")
	planned := w.OK("resume", "--dry-run", "plain", "calmed")
	if !strings.Contains(planned, "--permission-mode=plan") || strings.Contains(planned, "dangerously") || strings.Contains(planned, "bypass") {
		t.Errorf("want only the mode that each was last in:\n%s", planned)
	}
}

func TestSessionsGetTheirWorktreeAndConfigFolderBack(t *testing.T) {
	w := newWorkshop(t, "[[repo]]\npath = '~/app'\nsetup = ['sh', '-c', '! cat ~/broken >&2']")
	usual := w.Env
	w.Env = append(slices.Clone(usual), "CLAUDE_CONFIG_DIR="+w.Path(".claude-work"))
	w.start("task", "a prompt")
	w.Env = usual
	w.OK("stop", "task", "--yes")
	fixture.Must(t, os.RemoveAll(w.Path("app-task")))
	w.wantFailure("branch remains", "resume", "task")
	w.Write("broken", "a-secret")
	w.wantFailure("a-secret", "resume", "task", "--yes")
	if stored := w.Read(".local/state/reconciler/sessions/sessions.jsonl"); !strings.Contains(stored, `"error":"the setup failed"`) {
		t.Errorf("want the reason without what the setup said:\n%s", stored)
	}
	fixture.Must(t, os.Remove(w.Path("broken")))
	w.OK("resume", "task", "--yes")
	if a := w.Only("task"); a.Worktree.Path != w.Path("app-task") || a.Worktree.Branch != "task" {
		t.Errorf("it is in %+v", a.Worktree)
	}
	fixture.WantIn(t, w.ran(w.Only("task"), "env"), "CLAUDE_CONFIG_DIR="+w.Path(".claude-work"))
}

func TestSessionsAreRestoredOnceWithTheLoginShellsVariables(t *testing.T) {
	w := newWorkshop(t, "[sessions]\nrestore = true")
	w.Write(".profile", "export API_KEY=from-profile PATH=\"$HOME/bin:$PATH\"\n")
	w.start("task", "a prompt")
	w.tmux.Run("kill-server")
	w.awaitLabels("", "task")
	daemon := w.StartDaemon()
	daemon.Await("session restored")
	fixture.WantIn(t, w.ran(w.Only("task"), "env"), "API_KEY=from-profile")
	fixture.WantIn(t, w.Read(".local/state/reconciler/actions.jsonl"), `"action":"resume","interface":"service"`)
	fixture.Eventually(t, "the restore is noted", func() bool {
		return strings.Contains(w.Read(".local/state/reconciler/sessions/sessions.jsonl"), `"restored"`)
	})
	daemon.Stop(syscall.SIGTERM)

	w.tmux.Run("kill-server")
	w.awaitLabels("", "task")
	w.StartDaemon().Passes(5)
	w.awaitLabels("", "task")
}

func TestSessionsStopEndsOnlyWhatTheAgentStarted(t *testing.T) {
	w := newWorkshop(t, "")
	a, neighbour := w.start("task", "--here", "a prompt"), w.start("neighbour", "--here", "a prompt")
	w.Link("code", "/bin/sleep")
	server, editor, others := w.spawn(a, "sleep 600"), w.spawn(a, "code 600"), w.spawn(neighbour, "sleep 600")
	inOwnTerminal := w.spawn(a, "TMUX_PANE=%99 sleep 600") // the user's, in a tmux that the agent started
	fixture.WantIn(t, w.OK("ps", "task"), strconv.Itoa(server), strconv.Itoa(a.PID), "MiB")
	w.wantFailure("give --yes", "stop", "task")

	w.do(a, "hook UserPromptSubmit; begin busy")
	asked := w.tmux.Session(100, 24, "reconciler stop task; cat")
	asked.Await(strconv.Itoa(server), "Stop 1 agent?")
	asked.Press("y", "Enter")
	asked.Await("middle of a turn")
	asked.Press("y", "Enter")
	asked.Await("Stopped task")
	got := []bool{alive(a.PID), alive(server), alive(editor), alive(others), alive(inOwnTerminal)}
	if diff := cmp.Diff([]bool{false, false, true, true, true}, got); diff != "" {
		t.Errorf("the agent, its server, an editor, a neighbour's and the user's own are alive (-want +got):\n%s", diff)
	}
	if snapshot := w.Who(); len(snapshot.Ended)+len(snapshot.Lost) > 0 {
		t.Errorf("it is said to have died or to be lost:\n%s", w.OK("who"))
	}

	w.tmux.Run("kill-pane", "-t", neighbour.Terminal.Tmux)
	w.awaitLabels("", "neighbour")
	fixture.WantIn(t, w.OK("ps"), "left by neighbour")
	w.OK("stop", "--leftovers", "--yes")
	if alive(others) || !alive(editor) || !alive(inOwnTerminal) {
		t.Errorf("want only the leftover ended:\n%s", w.OK("ps"))
	}
}

func TestSessionsInWatch(t *testing.T) {
	w := newWorkshop(t, "")
	view := w.tmux.Session(100, 30, "cd app && reconciler watch")
	view.Await("q quit")
	view.Press("N", "task", "Enter", "a prompt", "Enter")
	view.Await("claude", "Started: task") // its row comes with the next pass
	w.pane(w.Only()).Await("ready")
	view.Press("X")
	view.Await("Stop task?", "y stop")
	view.Press("y")
	view.Await("Stopped: task")
	view.Press("Tab")
	view.Await("[Sessions]", "task", "stopped", "O resume")
	view.Press("O")
	view.Await("Resumed: task")
	w.tmux.Run("kill-pane", "-t", w.Only().Terminal.Tmux)
	view.Await("1 session is lost")
	view.Press("A")
	view.Await("Resume 1 session?", "task")
	view.Press("y")
	w.awaitLabels("task", "")
}

func TestSessionsRunInThisTerminalWithoutTmux(t *testing.T) {
	w := newWorkshop(t, "")
	for _, program := range []string{"git", "mkdir", "env", "date", "cat", "rm", "touch"} {
		w.Link(program, w.Need(t, program))
	}
	_ = os.Remove(w.Path("bin/tmux")) // it is there only if the system has none
	pane := w.tmux.Session(100, 24, `cd app && PATH=~/bin reconciler new task 'a prompt'; echo "exit $?"; cat`)
	pane.Await("ready")
	w.awaitLabels("task", "")
	pane.Press("quit", "Enter")
	pane.Await("exit 0")
	w.awaitLabels("", "")
}

func TestWatchStopsTheMarkedAndEndsLeftovers(t *testing.T) {
	w := newWorkshop(t, "")
	one, two, spared := w.start("one-marked", "--here", "a prompt"), w.start("two-marked", "--here", "a prompt"), w.start("spared", "--here", "a prompt")
	server := w.spawn(spared, "sleep 600")
	view := w.tmux.Session(100, 30, "reconciler watch")
	view.Await("MEMORY", "MiB")
	view.Press("/", "marked", "Enter", "V", "X")
	view.Await("Stop 2 agents?", "y stop")
	view.Press("y")
	view.Await("Stopped: ")
	if diff := cmp.Diff([]bool{false, false, true}, []bool{alive(one.PID), alive(two.PID), alive(spared.PID)}); diff != "" {
		t.Errorf("alive (-want +got):\n%s", diff)
	}

	w.tmux.Run("kill-pane", "-t", spared.Terminal.Tmux)
	view.Await("Ended agents left 1 process running")
	view.Press("P")
	view.Await("spared", "leftover", strconv.Itoa(server))
	view.Press("E")
	view.Await("End 1 process", "sleep")
	view.Press("y")
	view.Await("Ended: sleep")
	if alive(server) {
		t.Error("the leftover still runs")
	}
}
