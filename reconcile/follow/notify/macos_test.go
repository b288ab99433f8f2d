package notify

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// macWith has only these programs, each of which notes its arguments in a file of its name.
func macWith(t *testing.T, programs ...string) (*fixture.Home, macScreen) {
	home := fixture.NewHome(t)
	for _, name := range programs {
		home.Write("bin/"+name, "#!/bin/sh\nprintf '%s\\0' \"$@\" >\"$HOME/"+name+"\"\n")
	}
	t.Setenv("PATH", home.Path("bin"))
	return home, macScreen{home.Env.Get}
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
	jump := Command{
		Argv: []string{home.Write(odd+"/reconciler", "#!/bin/sh\nprintf '%s|' \"$STATE\" \"$@\"\n"), "jump"},
		Env:  []string{"STATE=" + odd},
	}
	withdraw, err := screen.show(t.Context(), notice{title: "-help", body: `("a", \b)`, clickLine: jump.lineFor("949c7c62")})
	fixture.Must(t, err)
	args := argumentsOf(home, terminalNotifier)
	if len(args) != 8 || !slices.Equal(args[:5], []string{"-title", `\-help`, "-message", `\("a", \b)`, "-group"}) || args[6] != "-execute" {
		t.Fatalf("got %q", args)
	}
	click := exec.Command("/bin/sh", "-c", args[7][1:])
	click.Env = []string{}
	if got := fixture.Finish(t, click); got.Stdout != odd+"|jump|949c7c62|" || args[7][0] != '\\' {
		t.Errorf("%s gave %+v", args[7], got)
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
