package tmuxsetup

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// desk is a tmux server with a terminal attached. The terminal is a pane of another server.
type desk struct {
	*fixture.Home
	shell, glass fixture.Pane
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	d := desk{Home: fixture.NewConfinedHome(t, "")}
	d.shell = d.Tmux(t, "desk").Session(120, 30, "echo this is the editor; cat")
	d.glass = d.Tmux(t, "glass").Session(120, 30, "unset TMUX; tmux -u -S "+d.shell.Socket+" attach")
	d.glass.Await("this is the editor")
	d.Env = append(d.Env, "TMUX="+d.shell.Format("#{socket_path},#{pid},0"))
	return d
}

// seat declares an agent in a new window.
func (d desk) seat(name string, state agent.State) fixture.Pane {
	pane := d.shell.Open("echo this is "+name+"; exec cat", "new-window")
	d.Declare(name, state, "--pid", strconv.Itoa(pane.PID))
	return pane
}

func (d desk) settings() string {
	return d.shell.Run("list-keys", ";", "show-hooks", "-g", ";", "show-hooks", "-gw", ";", "show-options", "-g", ";", "show-options", "-s")
}

func (d desk) awaitFormat(pane fixture.Pane, format, want string) {
	d.T.Helper()
	fixture.Eventually(d.T, format+" is "+want, func() bool { return pane.Format(format) == want })
}

func TestItKeepsTheUsersSettingsAndRunningItAgainChangesNothing(t *testing.T) {
	d := newDesk(t)
	d.shell.Run("bind-key", "a", "send-prefix", ";", "set-hook", "-g", "pane-focus-in", "set @one 1", ";", "set-hook", "-g", "session-window-changed[100]", "set @two 2")
	before := d.settings()
	if d.OK("tmux", "--print"); d.settings() != before {
		t.Error("--print changed the settings")
	}
	if result := d.Run("tmux"); !strings.Contains(result.Stderr, "the key a is already bound") {
		t.Errorf("%+v", result)
	}
	once := d.settings()
	for line := range strings.Lines(before) {
		if strings.Contains(strings.TrimSpace(line), " ") && !strings.Contains(once, line) {
			t.Errorf("lost: %s", line)
		}
	}
	if d.OK("tmux"); d.settings() != once {
		t.Errorf("the second run changed the settings to:\n%s", d.settings())
	}
	d.OK("tmux", "--popup-key", "C-g")
	if keys := d.shell.Run("list-keys", "-T", "prefix"); strings.Count(keys, "--quit-on-jump") != 1 {
		t.Errorf("after moving a key:\n%s", keys)
	}
}

func TestThePrintedLinesDoTheSameFromAnyPath(t *testing.T) {
	d := newDesk(t)
	binary, err := os.ReadFile(fixture.Binary(t))
	fixture.Must(t, err)
	program := d.Write(`it's "#{odd}" $HOME; é}/reconciler`, string(binary))
	fixture.Must(t, os.Chmod(program, 0o755))
	lines, err := d.Command(program, "tmux", "--print").Output()
	fixture.Must(t, err)
	d.shell.Run("source-file", d.Write("printed.conf", string(lines)))
	printed := d.settings()
	fixture.Must(t, d.Command(program, "tmux").Run())
	if d.settings() != printed {
		t.Errorf("the printed lines gave:\n%s", printed)
	}
	d.seat("waiting", agent.NeedsInput)
	done := d.seat("done", agent.Done)
	d.glass.Press("C-b", "a")
	d.glass.Await("this is waiting")
	d.shell.Run("select-window", "-t", done.ID)
	fixture.Eventually(t, "the result is seen", func() bool { return !strings.Contains(d.OK("who", "--json"), `"unseen"`) })
}

func TestOneLineInTheConfigFile(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	server := home.Tmux(t, "s")
	fixture.Must(t, home.Command("tmux", "-S", server.Socket, "-f", home.Write("tmux.conf", "run-shell 'reconciler tmux'\n"), "new-session", "-d", "cat").Run())
	if keys := server.Run("list-keys", "-T", "prefix", "a"); !strings.Contains(keys, "tmux jump") {
		t.Errorf("the key is bound to %s", keys)
	}
}

func TestWithoutAServer(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Env = append(home.Env, "TMUX="+home.Tmux(t, "never started").Socket+",1,0")
	if result := home.Run("tmux"); result.Code != 1 {
		t.Errorf("%+v", result)
	}
	if lines := home.OK("tmux", "--print"); !strings.Contains(lines, "bind-key") {
		t.Errorf("printed:\n%s", lines)
	}
}

func TestFocusMarksOnlyThatPaneOfThatServer(t *testing.T) {
	d := newDesk(t)
	d.OK("tmux")
	focused := d.seat("focused", agent.Done)
	d.seat("other", agent.Done)
	twin := d.glass.Open("cat", "new-window")
	if twin.ID != focused.ID {
		t.Fatalf("the panes %s and %s should have one id", twin.ID, focused.ID)
	}
	d.Declare("twin", agent.Done, "--pid", strconv.Itoa(twin.PID))
	d.glass.Press("C-b", "n")
	unseen := func() int { return strings.Count(d.OK("who", "--json"), `"unseen"`) }
	fixture.Eventually(t, "a result is seen", func() bool { return unseen() < 3 })
	if unseen() != 2 {
		t.Errorf("%d results are unseen", unseen())
	}
}

func TestThePopupClosesOnAJump(t *testing.T) {
	d := newDesk(t)
	d.OK("tmux")
	pane := d.seat("waiting", agent.NeedsInput)
	d.glass.Press("C-b", "g")
	d.glass.Await("▲")
	d.glass.Press("Enter")
	d.glass.Until("the list to go", func(screen string) bool { return !strings.Contains(screen, "▲") })
	pane.Until("keys to reach the pane, as they do once the popup has closed", func(screen string) bool {
		d.glass.Press("0")
		return strings.Contains(screen, "0")
	})
	d.glass.Press("C-b", "A")
	d.glass.Await("this is the editor")
}

func TestTheSidebarFollowsAndLeavesLayoutsAsTheyWere(t *testing.T) {
	d := newDesk(t)
	d.OK("tmux")
	d.shell.Open("cat", "split-window", "-h", "-t", d.shell.ID)
	layout := d.shell.Format("#{window_layout}")
	pane := d.seat("waiting", agent.NeedsInput)
	d.glass.Press("C-b", "G")
	d.glass.Await("▲")

	d.glass.Press("C-b", "Left")
	d.awaitFormat(d.shell, "#{pane_active}", "0")
	d.glass.Press("Enter")
	d.awaitFormat(pane, "#{window_active} #{pane_active} #{window_panes} #{pane_left}", "1 1 2 31")
	d.awaitFormat(d.shell, "#{window_layout}", layout)
	fixture.Eventually(t, "the jump is recorded", func() bool { return strings.Contains(d.Read(".local/state/reconciler/jump.json"), "origin") })
	d.glass.Press("C-b", "A")
	d.awaitFormat(d.shell, "#{window_active} #{pane_active} #{window_panes}", "1 1 3")

	// It does not keep a window open.
	d.glass.Press("C-b", "n")
	d.awaitFormat(pane, "#{window_panes}", "2")
	d.glass.Press("C-d")
	d.awaitFormat(d.shell, "#{session_windows} #{window_panes}", "1 3")

	d.glass.Press("C-b", "G")
	d.awaitFormat(d.shell, "#{window_layout}", layout)
}
