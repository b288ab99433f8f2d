package terminal

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

func TestSanitise(t *testing.T) {
	for _, c := range []struct{ screen, plain, colour string }{
		{"a  \r\n\n b\n \n\n", "a\n\n b", "a\n\n b"},
		{"\x1b[31mred\nstill\x1b[0m no\nplain", "red\nstill no\nplain", "\x1b[31mred\x1b[m\n\x1b[31mstill\x1b[0m no\x1b[m\nplain"},
		{"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\x1b]52;c;QQ==\a\x1b[2J\x1b[>4;2m\a\x0e!", "link!", "link!"},
		{"\x1b[38:2:1:2:3m漢 é", "漢 é", "\x1b[38:2:1:2:3m漢 é\x1b[m"},
		{"a\u009b\xffb\u202e\x1b[3", "a b\ufffd", "a b\ufffd"},
	} {
		if got := sanitise(c.screen, false); got != c.plain {
			t.Errorf("%q is plainly %q", c.screen, got)
		}
		if got := sanitise(c.screen, true); got != c.colour {
			t.Errorf("%q is in colour %q", c.screen, got)
		}
	}
}

func TestReadAndInFrontInTmux(t *testing.T) {
	d := newDesk(t)
	pane := d.server.Open(`printf '\033[31mred\033[m\n'; exec cat`, "new-window")
	pane.Await("red")
	c, a := Controller{Env: d.Env}, inPane(pane)
	if text, err := c.Read(t.Context(), a, nil); text != "red" {
		t.Errorf("read %q, %v", text, err)
	}
	if text, err := c.ReadColour(t.Context(), a, nil); !strings.HasPrefix(text, "\x1b[31mred") {
		t.Errorf("read %q, %v", text, err)
	}
	if c.InFront(t.Context(), a, nil) {
		t.Error("a pane in another window is in front")
	}
	d.server.Run("set-option", "-s", "focus-events", "on", ";", "select-window", "-t", pane.ID)
	fixture.Eventually(t, "the pane is in front", func() bool { return c.InFront(t.Context(), a, nil) })
	d.terminal.Press("-l", "\x1b[O") // a terminal's report that it lost the focus
	fixture.Eventually(t, "the pane is not in front", func() bool { return !c.InFront(t.Context(), a, nil) })
}

func TestAnnounceKeepsTextAsTextAndRings(t *testing.T) {
	home := fixture.NewHome(t)
	server := home.Tmux(t, "desk")
	server.Session(80, 24, shell)
	glass := home.Tmux(t, "glass").Session(80, 24, "unset TMUX; tmux -u -S "+server.Socket+" attach")
	glass.Await("ready>")
	const text = "-a #(touch x) #{pid} #[fg=red] #1 100%d é;"
	r := Controller{Env: home.Env}.request()
	desk, _ := parseTmuxVariable(server.Run("display-message", "-p", "#{socket_path},#{pid},0"))
	if reached, err := r.announce(t.Context(), desk, text); reached != 1 {
		t.Errorf("reached %d: %v", reached, err)
	}
	glass.Await(text)
	fixture.Eventually(t, "the bell rings", func() bool { return glass.Format("#{window_bell_flag}") == "1" })
}

func TestAnEndedAgentLeadsToItsShellButNotToALaterOne(t *testing.T) {
	d := newDesk(t)
	pane := d.server.Open(says("the shell"), "new-window")
	a := inPane(pane)
	a.ID, a.State = agent.NewID("pi", "a"), agent.Gone
	r := Controller{Env: d.Env}.request()
	shell, _ := r.processes.Get(pane.PID)
	a.Since = r.processes.StartedAt(shell).Add(-callTimeout)
	if _, err := r.Focus(t.Context(), a, nil); err == nil {
		t.Error("jumped to a terminal that was opened after the agent ended")
	}
	a.Since = r.processes.StartedAt(shell).Add(callTimeout)
	_, _ = r.Focus(t.Context(), a, nil)
	d.awaitFocus("the shell")
}

// Stand-ins show what the programs are asked. Whether the real ones obey is not tested.
func TestTerminalsThatWereOnlyReadAbout(t *testing.T) {
	home := fixture.NewHome(t)
	for program, answers := range map[string]string{
		"osascript": `echo "$3 $4 $5" >>~/asked; echo found:`,
		"wezterm": `case $3 in list) echo '[{"pane_id":3,"tty_name":"/dev/pts/8"},{"pane_id":4,"tty_name":"/dev/pts/9","title":"pi"}]';;
			*) echo "$WEZTERM_UNIX_SOCKET $*" >>~/asked;; esac`,
		"hyprctl": `case $2 in clients) echo '[{"address":"0xa","pid":'$PPID',"title":"sh"},{"address":"0xb","pid":'$PPID',"title":"pi"}]';;
			activewindow) echo {};; focuswindow*) echo error;; *) echo "$*" >>~/asked; echo ok;; esac`,
	} {
		home.Write("bin/"+program, "#!/bin/sh\n"+answers+"\n")
	}
	t.Setenv("PATH", home.Env.Get("PATH"))
	r := Controller{Env: append(home.Env, "HYPRLAND_INSTANCE_SIGNATURE=x")}.request()
	self, _ := r.processes.Get(os.Getpid())
	wezTerm := "/run/gui cli --no-auto-start activate-pane --pane-id 4\n"
	if runtime.GOOS == "linux" {
		wezTerm += "dispatch hl.dsp.focus({ window = \"address:0xb\" })\n"
	}
	for kind, want := range map[string]string{"iterm2": "focus /dev/pts/9 /a\"b\n", "terminal.app": "focus /dev/pts/9 /a\"b\n", "wezterm": wezTerm} {
		home.Write("asked", "")
		_, err := r.focus(t.Context(), place{tty: "pts/9", kind: kind, provider: self, folder: `/a"b`, variables: []string{"WEZTERM_UNIX_SOCKET=/run/gui"}})
		if asked := home.Read("asked"); asked != want {
			t.Errorf("%s: %v, after asking:\n%s", kind, err, asked)
		}
	}
}

func TestThePrivacyPageListsEveryVariable(t *testing.T) {
	page, err := os.ReadFile("../../../docs/privacy.md")
	fixture.Must(t, err)
	for _, name := range catalogue.TerminalVariables() {
		if !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("%s is missing", name)
		}
	}
}
