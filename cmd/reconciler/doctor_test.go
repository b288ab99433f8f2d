package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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
		switch {
		case o.Reason == "":
			t.Errorf("got %+v, want a reason", o)
		case o.NativeID != live.SessionID:
			t.Errorf("got %+v, want the session %s", o, live.SessionID)
		}
	}
	if want := []string{"claude-session listed", "hooks outranked"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	switch output := home.OK("doctor", "--native-id", dead.SessionID); {
	case !strings.Contains(output, "dropped"):
		t.Errorf("want an observation that is dropped, got:\n%s", output)
	case !strings.Contains(output, "is gone"):
		t.Errorf("want the reason that its process is gone, got:\n%s", output)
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
	switch {
	case !slices.Contains(warned, "shared checkout"):
		t.Errorf("warned of %q, want a warning of the shared checkout", warned)
	case !slices.Contains(warned, "source claude-session"):
		t.Errorf("warned of %q, want a warning of the source claude-session", warned)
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
	switch {
	case strings.Contains(output, home.Dir):
		t.Errorf("want the home folder as ~, got %s in:\n%s", home.Dir, output)
	case strings.Contains(output, link):
		t.Errorf("want the link to the home folder as ~, got %s in:\n%s", link, output)
	}
}

func TestDoctorCountsManyLikeDroppedObservations(t *testing.T) {
	fixture.Slow(t)
	const each = 100
	home := fixture.NewConfinedHome(t, "hooks = false")
	for i := range each {
		// A broken file that was just written is read again after a pause, and so many pauses near the source's timeout.
		session := fmt.Sprintf(".claude/sessions/%d.json", 9000000+i)
		home.Write(session, "{")
		fixture.Must(t, os.Chtimes(home.Path(session), time.Time{}, time.Now().Add(-time.Minute)))
		home.Write(fmt.Sprintf(".claude/jobs/job%d/state.json", i),
			fmt.Sprintf(`{"state":"done","sessionId":"s%d","cwd":%q,"createdAt":"2020-01-01T00:00:00Z","updatedAt":"2020-01-01T00:00:%02dZ"}`, i, home.Dir, i%60))
	}
	output := home.OK("doctor")
	fixture.WantIn(t, output, "97 more from claude-session were dropped", "17 more from claude-job were dropped", "80 older jobs have expired too")
	if lines := strings.Count(output, "\n"); lines >= each {
		t.Errorf("got %d lines:\n%s", lines, output)
	}
	if all := fixture.Decode[doctor.Report](t, home.OK("doctor", "--json")).Observations; len(all) < each+20 {
		t.Errorf("--json lists %d observations, want every session and the 20 newest jobs", len(all))
	}
}

func TestDoctorGoesOnWithABrokenConfig(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure("intervl = 1")
	switch result := home.Run("doctor"); {
	case result.Code != 2:
		t.Errorf("got %+v, want exit 2", result)
	case !strings.Contains(result.Stdout, `did you mean "interval"`):
		t.Errorf("got %+v, want the key interval to be suggested", result)
	case !strings.Contains(result.Stdout, "git"):
		t.Errorf("got %+v, want the other checks to run, such as git's", result)
	}
}

func TestDoctorTellsHooksThatWereNeverInstalledFromAlteredOnes(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	home.Write(".claude/settings.json", "{}\n")
	fixture.WantIn(t, home.OK("doctor"), "not installed yet in ~/.claude/settings.json")
	home.OK("once")
	home.Write(".claude/settings.json", "{}\n")
	fixture.WantIn(t, home.OK("doctor"), "~/.claude/settings.json is altered or out of date")
}
