//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	rows "reconciler/reconcile/agent"
	terminals "reconciler/reconcile/system/terminal"
)

// These jump in real terminals. The agents are stand-ins that keep what is typed to them, which
// shows where the keyboard is.

// standIn returns a command line for an agent that waits.
func (m *machine) standIn(name string) string {
	m.Helper()
	m.write("stand-in", `cd; reconciler declare --id "$1" --tool "$1" --state needs_input --pid $$ 2>/dev/null
printf '\033[31mthis is %s\033[m\n' "$1"; exec cat >"typed-to-$1"`)
	return "sh " + m.home + "/stand-in " + name
}

// listed waits for a stand-in's row.
func (m *machine) listed(name string) (row rows.Agent) {
	m.Helper()
	m.until(func() error {
		var snapshot reconcile.Snapshot
		if err := json.Unmarshal([]byte(m.reconciler("who", "--json", "--tool", name)), &snapshot); err != nil || len(snapshot.Agents) != 1 {
			return errors.Join(errors.New(name+" is not listed"), err)
		}
		row = snapshot.Agents[0]
		return nil
	})
	return row
}

// awaitKeyboard types until the keys reach a stand-in.
func (m *machine) awaitKeyboard(name string, typeLine func()) {
	m.Helper()
	typed := func() int {
		text, _ := os.ReadFile("typed-to-" + name)
		return len(text)
	}
	before := typed()
	m.until(func() error {
		if typeLine(); typed() == before {
			return fmt.Errorf("the keys do not reach %s", name)
		}
		return nil
	})
}

func (m *machine) controller() terminals.Controller { return terminals.Controller{Env: os.Environ()} }

func (m *machine) awaitInFront(name string, want bool) {
	m.Helper()
	row := m.listed(name)
	m.until(func() error {
		if got := m.controller().InFront(m.Context(), row, nil); got != want {
			return fmt.Errorf("%s is in front: %t", name, got)
		}
		return nil
	})
}

func (m *machine) awaitScreen(name string) {
	m.Helper()
	row := m.listed(name)
	m.until(func() error {
		if text, err := m.controller().Read(m.Context(), row, nil); !strings.HasPrefix(text, "this is "+name) {
			return errors.Join(fmt.Errorf("the screen of %s is %q", name, text), err)
		}
		return nil
	})
}

func (m *machine) expectTerminal(name, kind, label string) {
	m.Helper()
	if got := m.listed(name).Terminal; got.Kind+" "+got.Label != kind+" "+label {
		m.Errorf("%s is in %+v, want %s %s", name, got, kind, label)
	}
}

// background starts a line of shell that ends with the test.
func (m *machine) background(line string) {
	m.Helper()
	cmd := exec.Command("sh", "-c", "exec "+line)
	cmd.Stderr = os.Stderr
	fixture.Must(m, cmd.Start())
}

func (m *machine) succeeds(name string, args ...string) {
	m.Helper()
	m.until(func() error { return exec.Command(name, args...).Run() })
}

// display starts an X server and a window manager, and returns a function that types a line there.
func (m *machine) display() (typeLine func()) {
	m.Helper()
	m.need("Xvfb", "openbox", "wmctrl", "xprop", "xdotool")
	// The server's socket is abstract, and so belongs to this test's network.
	m.background("Xvfb -displayfd 3 -nolisten unix -screen 0 1024x768x24 3>display")
	m.until(func() error {
		number, err := os.ReadFile("display")
		if !strings.HasSuffix(string(number), "\n") {
			return errors.Join(errors.New("Xvfb has named no display"), err)
		}
		m.Setenv("DISPLAY", ":"+strings.TrimSpace(string(number)))
		return nil
	})
	m.background("sh -c 'until openbox; do sleep 0.1; done'")
	m.succeeds("wmctrl", "-m")
	return func() { m.run("xdotool", "key", "x", "Return") }
}

func TestJumpInScreen(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("screen")
		m.Setenv("SCREENDIR", m.home+"/sockets")
		m.write(".screenrc", "startup_message off\nscreen "+m.standIn("one")+"\nscreen "+m.standIn("two")+"\nscreen sh\n")
		m.run("screen", "-dmS", "work")
		m.expectTerminal("two", "screen", "work:1")
		m.awaitScreen("one")

		m.step("a detached session is attached")
		term := m.terminal(m.home)
		typeLine := func() { term.press("x", "Enter") }
		term.shell("reconciler jump --tool two")
		term.await("this is two")
		m.awaitKeyboard("two", typeLine)

		m.step("from outside, through the tmux that screen runs in")
		glass := m.attach(m.terminal(m.home))
		m.reconciler("jump", "--tool", "one")
		m.awaitKeyboard("one", func() { glass.Press("x", "Enter") })
		m.awaitInFront("one", true)
		m.awaitInFront("two", false)
	})
}

// attach returns a terminal that shows another's session. It is the pane of a second tmux server.
func (m *machine) attach(shown *terminal) fixture.Pane {
	m.Helper()
	m.Setenv("RECONCILER_TEST_BINARY", fixture.Installed(m, "reconciler"))
	home := fixture.HomeAt(m, m.home)
	glass := home.Tmux(m, "glass").Session(160, 50, "unset TMUX; tmux -u -S "+shown.format("#{socket_path}")+" attach -t "+shown.pane)
	glass.Await(shellPrompt)
	return glass
}

func TestJumpInZellij(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("zellij")
		m.write(".config/zellij/config.kdl", "show_startup_tips false\nshow_release_notes false\n")
		term := m.terminal(m.home)
		typeLine := func() { term.press("x", "Enter") }
		term.shell("zellij -s work")
		term.await("Tab #1")
		m.attach(m.terminal(m.home))
		action := func(args ...string) {
			m.run("zellij", append([]string{"-s", "work", "action"}, args...)...)
		}
		for _, name := range []string{"one", "two", "floating"} {
			open := []string{"new-pane"}
			if name == "floating" {
				open = append(open, "--floating")
			}
			action(append(append(open, "--"), strings.Fields(m.standIn(name))...)...)
			m.listed(name)
		}
		action("new-tab")
		term.await("Tab #2")
		m.expectTerminal("one", "zellij", "work")
		for _, name := range []string{"one", "two", "floating", "one"} {
			m.step("to " + name)
			m.reconciler("jump")
			m.awaitKeyboard(name, typeLine)
			m.awaitScreen(name)
		}
		m.awaitInFront("one", true)
		m.awaitInFront("two", false)

		m.step("after the session is renamed")
		action("rename-session", "play")
		term.await("(play)")
		m.reconciler("jump", "--tool", "two")
		m.awaitKeyboard("two", typeLine)
	})
}

func TestJumpInKitty(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("kitty", "xterm")
		typeLine := m.display()
		m.write("session", "launch "+m.standIn("one")+"\nnew_tab\nlaunch "+m.standIn("two")+"\n")

		m.step("with remote control off, the error gives the lines")
		m.background("kitty --session ~/session")
		m.listed("one")
		m.listed("two")
		said, _ := exec.Command("reconciler", "jump").CombinedOutput()
		quoted := strings.Split(string(said), "`")
		if len(quoted) != 5 {
			m.Fatalf("jump said: %s", said)
		}

		m.step("with those lines")
		m.write(".config/kitty/kitty.conf", quoted[1]+"\n"+quoted[3]+"\n")
		m.write("session", "launch "+m.standIn("three")+"\nnew_tab\nlaunch "+m.standIn("four")+"\nnew_tab\nlaunch tmux new "+m.standIn("inner")+"\n")
		m.background("kitty --session ~/session")
		m.expectTerminal("three", "kitty", "")
		m.listed("four")
		m.listed("inner")
		m.background("xterm -e " + m.standIn("plain"))
		m.listed("plain")
		m.awaitKeyboard("plain", typeLine)
		for _, name := range []string{"four", "plain", "inner", "three"} {
			m.step("to " + name)
			m.awaitInFront(name, false)
			m.reconciler("jump", "--tool", name)
			m.awaitKeyboard(name, typeLine)
			m.awaitInFront(name, true)
		}
		m.awaitScreen("four")
		if text, err := m.controller().ReadColour(m.Context(), m.listed("four"), nil); !strings.Contains(text, "\x1b[31mthis is four") {
			m.Errorf("in colour: %q, %v", text, err)
		}

		m.step("back to the window that had the focus")
		m.reconciler("jump", "--tool", "plain")
		m.awaitKeyboard("plain", typeLine)
		m.reconciler("jump", "--tool", "four")
		m.awaitKeyboard("four", typeLine)
		m.reconciler("jump", "--back")
		m.awaitKeyboard("plain", typeLine)
	})
}

func TestJumpInKonsole(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("konsole", "dbus-daemon", "xterm")
		typeLine := m.display()
		m.Setenv("DBUS_SESSION_BUS_ADDRESS", m.run("dbus-daemon", "--session", "--fork", "--print-address", "--address=unix:path="+m.home+"/bus"))
		m.write("tabs", "command: "+m.standIn("one")+"\ncommand: "+m.standIn("two")+"\n")
		m.background("konsole --tabs-from-file tabs")
		m.expectTerminal("one", "konsole", "")
		m.listed("two")
		m.background("xterm -e " + m.standIn("plain"))
		m.listed("plain")
		m.succeeds("sh", "-c", "wmctrl -l | grep -q Konsole")
		for _, name := range []string{"plain", "one", "two"} {
			m.reconciler("jump", "--tool", name)
			m.awaitKeyboard(name, typeLine)
			m.awaitInFront(name, true)
		}
		m.awaitInFront("one", false)
	})
}

func TestJumpInSway(t *testing.T) {
	isolated(t, func(m *machine) {
		m.need("sway", "foot")
		m.Setenv("SWAYSOCK", m.home+"/sway.sock")
		m.write("sway.conf", "xwayland disable\nexec foot "+m.standIn("one")+"\nexec foot "+m.standIn("two")+"\n")
		// sway does not run as root.
		m.background("unshare --map-user=1000 --map-group=1000 env WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 sway -c sway.conf")
		m.listed("one")
		m.listed("two")
		for _, pair := range [][2]string{{"one", "two"}, {"two", "one"}} {
			m.succeeds("reconciler", "jump", "--tool", pair[0])
			m.awaitInFront(pair[0], true)
			m.awaitInFront(pair[1], false)
		}
	})
}
