package terminal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/process"
)

// scriptedMac has an osascript that gives one answer about permission, and another to an application's
// script. It notes the arguments of the latter, since only that can make macOS ask the user.
func scriptedMac(t *testing.T, permission, answer string) (*fixture.Home, request) {
	home := fixture.NewHome(t)
	home.Write("bin/osascript", "#!/bin/sh\nif [ \"$1\" = -l ]; then echo "+permission+"; exit; fi\n"+
		"shift 2; echo \"$@\" >\"$HOME/events\"\n"+answer+"\n")
	t.Setenv("PATH", home.Path("bin"))
	return home, Controller{Env: home.Env}.request()
}

func TestAnAlertScriptsATerminalOnlyOnceThatIsAllowed(t *testing.T) {
	for _, kind := range []string{"iterm2", "terminal.app"} {
		for permission, want := range map[string]bool{"0": true, "-1744": false, "-1743": false, "": false} {
			home, r := scriptedMac(t, permission, "echo found:true")
			front, _ := r.inFront(t.Context(), place{kind: kind, tty: "ttys001"})
			_, err := os.Stat(home.Path("events"))
			if scripted := err == nil; scripted != want || front != want {
				t.Errorf("%s with the permission %q: scripted %v and in front %v, want both %v", kind, permission, scripted, front, want)
			}
		}
	}
}

func TestGhosttyIsAskedForTheFolderOfAMultiplexersClient(t *testing.T) {
	home, r := scriptedMac(t, "0", "echo found:")
	client := home.Start("stand-in", ".")
	r, p := r.outer(process.Info{PID: client.PID})
	_, err := ghosttyPane{scriptedPane{r, p, ghostty}}.focus(t.Context())
	if got := home.Read("events"); err != nil || !strings.HasSuffix(got, " "+client.Dir+"\n") {
		t.Errorf("the script got %q, with the error %v; want the folder %s", got, err, client.Dir)
	}
}

func TestGhosttysErrorNamesTheRealCause(t *testing.T) {
	for answer, want := range map[string]string{
		":": "not exactly one of its terminals is in /src/app",
		"echo 'error: Not authorized (-1743)' >&2; exit 1": "Privacy & Security > Automation",
		"echo 'syntax error (-2741)' >&2; exit 1":          "Ghostty 1.3 or later",
	} {
		_, r := scriptedMac(t, "0", answer)
		_, err := ghosttyPane{scriptedPane{r, place{tty: "ttys001", folder: "/src/app"}, ghostty}}.focus(t.Context())
		if !strings.HasSuffix(strings.Split(fmt.Sprint(err), ", with")[0], want) {
			t.Errorf("got %v, want an error that ends in %q", err, want)
		}
	}
}
