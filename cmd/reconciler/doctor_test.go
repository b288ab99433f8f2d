package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/hack/fixture"
)

func TestDoctorExplainsEveryObservation(t *testing.T) {
	home := fixture.NewConfinedHome(t, "hooks = false")
	live, dead := home.StartClaude("app"), home.StartClaude("app")
	live.Event("Stop", nil)
	dead.Kill()

	var got []string
	for _, o := range fixture.Decode[doctor.Report](t, home.OK("doctor", "--json", string(home.Only().ID))).Observations {
		got = append(got, o.Source+" "+string(o.Verdict))
		if o.Reason == "" || o.Source != "process" && o.NativeID != live.SessionID {
			t.Errorf("got %+v", o)
		}
	}
	if want := []string{"claude-session listed", "hooks outranked", "process outranked"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if output := home.OK("doctor", "--native-id", dead.SessionID); !strings.Contains(output, "dropped") || !strings.Contains(output, "is gone") {
		t.Errorf("got:\n%s", output)
	}
	if result := home.Run("doctor", "0123456789abcdef"); result.Code != 1 {
		t.Errorf("an id that nothing has: %+v", result)
	}
}

func TestDoctorWarningsComeWithAFixAndFailOnlyWhenStrict(t *testing.T) {
	home := fixture.NewConfinedHome(t, "hooks = false")
	home.StartClaude("app")
	home.StartClaude("app")
	home.Write(".claude/sessions/9999999.json", "{")
	var warned []string
	for _, check := range fixture.Decode[doctor.Report](t, home.OK("doctor", "--json")).Checks {
		if check.Status == doctor.Warning && check.Fix != "" {
			warned = append(warned, check.Name)
		}
	}
	if !slices.Contains(warned, "shared checkout") || !slices.Contains(warned, "source claude-session") {
		t.Errorf("warned of %q", warned)
	}
	if result := home.Run("doctor", "--strict"); result.Code != 1 {
		t.Errorf("--strict: %+v", result)
	}
}

func TestPathsAndIDsAreShortEvenWithAHomeBehindALink(t *testing.T) {
	home := fixture.NewConfinedHome(t, "hooks = false")
	link := filepath.Join(t.TempDir(), "it's a link")
	fixture.Must(t, os.Symlink(home.Dir, link))
	aider := home.Start("aider", "app")
	home.StartClaude("app")
	home.Write(".claude/sessions/9999999.json", "{")
	home.Env = append(home.Env, "HOME="+link)
	output := home.OK("who") + home.OK("doctor")
	fixture.WantIn(t, output, "  ~/app", "share ~/app", " ~/.claude/sessions/9999999.json: ", "  9999999.json  ", fmt.Sprintf(" process:%d ", aider.PID))
	if strings.Contains(output, home.Dir) || strings.Contains(output, link) {
		t.Errorf("the home is written out in:\n%s", output)
	}
}

func TestDoctorGoesOnWithABrokenConfig(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure("intervl = 1")
	if result := home.Run("doctor"); result.Code != 2 || !strings.Contains(result.Stdout, `did you mean "interval"`) || !strings.Contains(result.Stdout, "git") {
		t.Errorf("got %+v", result)
	}
}
