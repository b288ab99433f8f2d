package notify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

// macWith has only these programs, each of which notes its arguments in a file of its name.
func macWith(t *testing.T, programs ...string) (*fixture.Home, macScreen) {
	home := fixture.NewHome(t)
	for _, name := range programs {
		home.Write("bin/"+name, "#!/bin/sh\nprintf '%s\\0' \"$@\" >\"$HOME/"+name+"\"\n")
	}
	t.Setenv("PATH", home.Path("bin"))
	return home, newMacScreen(home.Env.Get)
}

func argumentsOf(home *fixture.Home, program string) []string {
	return strings.Split(strings.TrimSuffix(home.Read(program), "\x00"), "\x00")
}

func TestAppleScriptGetsTextAsArguments(t *testing.T) {
	home, screen := macWith(t, "osascript")
	n := notice{title: "-e", body: `" & (do shell script "id") & "\`}
	_, err := screen.show(t.Context(), n)
	fixture.Must(t, err)
	script, text, _ := strings.Cut(home.Read("osascript"), "\x00--\x00")
	if text != n.title+"\x00"+n.body+"\x00" || strings.Contains(script, "shell") || !strings.Contains(script, "display notification") {
		t.Errorf("script %q, text %q", script, text)
	}
	fixture.WantIn(t, screen.ifUnseen(), "allow Script Editor under System Settings > Notifications")
}

func TestTerminalNotifierGetsTextAsTextAndAClickJumps(t *testing.T) {
	home, screen := macWith(t, "osascript", terminalNotifier)
	const odd = "it's $(echo run) `echo run` a=b\n"
	state, clicked := home.Path(odd), make(chan agent.ID, 1)
	fixture.Must(t, listenForClicks(t.Context(), state, func(id agent.ID) { clicked <- id }))
	withdraw, err := screen.show(t.Context(), notice{title: "-help", body: `("a", \b)`, clickLine: ClickLine(state, "949c7c62")})
	fixture.Must(t, err)
	args := argumentsOf(home, terminalNotifier)
	if len(args) != 8 || !slices.Equal(args[:5], []string{"-title", `\-help`, "-message", `\("a", \b)`, "-group"}) || args[6] != "-execute" {
		t.Fatalf("got %q", args)
	}
	click := exec.Command("/bin/sh", "-c", args[7][1:])
	click.Env = []string{}
	if got := fixture.Finish(t, click); got.Code != 0 || args[7][0] != '\\' {
		t.Fatalf("%s gave %+v, want a line that starts with a backslash and succeeds", args[7], got)
	}
	if id := <-clicked; id != "949c7c62" {
		t.Errorf("the daemon jumped to %q, want 949c7c62", id)
	}
	withdraw(t.Context())
	if got := argumentsOf(home, terminalNotifier); !slices.Equal(got, []string{"-remove", args[5]}) {
		t.Errorf("withdrawn with %q", got)
	}
	fixture.WantIn(t, screen.ifUnseen(), "allow terminal-notifier under System Settings > Notifications")
}

func TestABrokenTerminalNotifierLosesNoAlert(t *testing.T) {
	home, screen := macWith(t, "osascript")
	home.Write("bin/"+terminalNotifier, "#!/bin/sh\nexit 1\n")
	_, err := screen.show(t.Context(), notice{title: "claude finished"})
	if fmt.Sprint(err) != "terminal-notifier: exit status 1; it went to osascript instead" {
		t.Errorf("got %v", err)
	}
	fixture.WantIn(t, home.Read("osascript"), "claude finished")
}

func TestAClickWithNoDaemonEndsAtOnceAndMakesNoFile(t *testing.T) {
	home := fixture.NewHome(t)
	fixture.Finish(t, home.Command("/bin/sh", "-c", ClickLine(home.Dir, "949c7c62")))
	// This fails if the click has made a file.
	fixture.Must(t, syscall.Mkfifo(statedir.Clicks.In(home.Dir), 0o600))
	if got := fixture.Finish(t, home.Command("/bin/sh", "-c", ClickLine(home.Dir, "949c7c62"))); got.Code != 0 {
		t.Errorf("a click on a pipe that nobody reads gave %+v, want exit 0", got)
	}
}

func TestTerminalNotifierMayWaitForItsFirstDialog(t *testing.T) {
	home, screen := macWith(t, "osascript")
	screen.timeout = time.Millisecond
	fixture.Must(t, syscall.Mkfifo(home.Path("dialog"), 0o600))
	home.Write("bin/"+terminalNotifier, "#!/bin/sh\nread -r answer <\"$HOME/dialog\"\nprintf '%s\\n' \"$answer $2\" >>\"$HOME/shown\"\n")
	for _, title := range []string{"first", "second"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := screen.show(ctx, notice{title: title})
		cancel()
		fixture.WantIn(t, fmt.Sprint(err), "may be asking you to allow notifications; it went to osascript instead")
		fixture.WantIn(t, home.Read("osascript"), title)
	}
	fixture.Must(t, os.WriteFile(home.Path("dialog"), []byte("allowed\n"), 0o600))
	fixture.Eventually(t, "the one run that waited shows its alert", func() bool {
		shown, _ := os.ReadFile(home.Path("shown"))
		return string(shown) == "allowed \\first\n"
	})
}
