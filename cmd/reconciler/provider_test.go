package main

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

const runsProvider = `[[provider]]
name = "acme"
root = "~/runs"
fields.work_dir = "dir"
fields.run_state = "status"
fields.started_at = "started"
run_state.working = ["running"]
`

func writeRun(home *fixture.Home, name, dir string, started time.Time, pid int) string {
	return home.Write("runs/"+name+".json", fixture.JSON(home.T, fixture.Fields{"dir": dir, "status": "running", "started": started, "pid": pid}))
}

func TestAProviderIsValidatedLikeAnySourceAndOnlyDoctorNamesItsFiles(t *testing.T) {
	home := fixture.NewHome(t)
	app, now := home.Repo("app", "acme/app"), time.Now()
	home.Configure("allow.repos = ['acme/*']\n" + runsProvider)
	writeRun(home, "secret plan", app, now, 0)
	writeRun(home, "secret elsewhere", home.Repo("other", "other/app"), now, 0)
	writeRun(home, "secret outside", home.Dir, now, 0)
	writeRun(home, "secret relative", "app", now, 0)
	fixture.Must(t, os.Chtimes(writeRun(home, "secret stale", app, now, 0), now, now.Add(-901*time.Second)))

	switch got := home.Only(); {
	case got.ID != agent.NewID("acme", "secret plan"):
		t.Errorf("got %+v, want the id %s", got, agent.NewID("acme", "secret plan"))
	case got.Source != "provider:acme":
		t.Errorf("got %+v, want the source provider:acme", got)
	case got.State != agent.Working:
		t.Errorf("got %+v, want the state working", got)
	}
	if output := home.OK("who", "--json") + home.OK("who", "--long") + home.OK("once"); strings.Contains(output, "secret") {
		t.Errorf("a file's name is shown: %s", output)
	}
	report := home.OK("doctor")
	for _, want := range []string{"[allow] repos does not admit other/app", "no live process", "TTL ran out", `~/runs/secret relative.json: work_dir (dir) is "app"`} {
		if !strings.Contains(report, want) {
			t.Errorf("doctor lacks %q:\n%s", want, report)
		}
	}
}

func TestAProvidersPIDIsCheckedAgainstItsStartTime(t *testing.T) {
	home := fixture.NewHome(t)
	app, worker := home.Repo("app", "acme/app"), home.Start("worker", ".")
	home.Configure(runsProvider + "fields.pid = 'pid'\nliveness.kind = 'pid'")
	longAgo := time.Now().Add(-time.Hour)
	fixture.Must(t, os.Chtimes(writeRun(home, "live", app, time.Now(), worker.PID), longAgo, longAgo))
	writeRun(home, "reused", app, longAgo, worker.PID)
	writeRun(home, "no pid", app, time.Now(), 0)
	switch got := home.Only(); {
	case got.ID != agent.NewID("acme", "live"):
		t.Errorf("got %+v, want the id %s", got, agent.NewID("acme", "live"))
	case got.PID != worker.PID:
		t.Errorf("got %+v, want the pid %d", got, worker.PID)
	}
	worker.Kill()
	switch got := home.Who(); {
	case len(got.Agents) != 0:
		t.Errorf("after the process ended: got %+v, want no agent", got)
	case got.Dropped != 3:
		t.Errorf("after the process ended: got %+v, want three dropped", got)
	}
}

func TestAViewerLendsItsTerminalAndIsNoRow(t *testing.T) {
	home := fixture.NewHome(t)
	app := home.Repo("app", "acme/app")
	plain, viewer := home.Start("opencode", "app"), home.Start("opencode", "app", "attach", "http://127.0.0.1:1")
	if runtime.GOOS != "linux" {
		t.Skip("only Linux names a script's process after the script")
	}
	if got := home.Only(); got.PID != plain.PID {
		t.Errorf("with no session: %+v", got)
	}
	home.OK("declare", "--id", "served", "--tool", "opencode", "--worktree", app)
	switch got := home.Only("--state", "working"); {
	case got.PID != viewer.PID:
		t.Errorf("with a session: got %+v, want the pid %d", got, viewer.PID)
	case len(home.Who().Agents) != 2:
		t.Errorf("with a session: got %+v, want two agents in all", got)
	}
}

func TestAProviderGivesAName(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, runsProvider+"fields.name = 'label'\n")
	for label, want := range map[any]string{" nightly ": "nightly", "a\x1b[2J": "a\uFFFD[2J", strings.Repeat("é", 70): strings.Repeat("é", 64), nil: ""} {
		home.Write("runs/one.json", fixture.JSON(t, fixture.Fields{"dir": home.Path("app"), "status": "running", "started": time.Now(), "label": label}))
		if got := home.Only("--tool", "acme").Name; got != want {
			t.Errorf("%q: got %q, want %q", label, got, want)
		}
	}
}
