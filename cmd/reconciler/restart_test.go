package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

// awaitStoredAlerts waits until the daemon has written that text, so that a kill finds it on disk.
func awaitStoredAlerts(home *fixture.Home, text string) {
	home.T.Helper()
	fixture.Eventually(home.T, "alerts.json has "+text, func() bool {
		data, _ := os.ReadFile(statedir.Alerts.In(home.Env.StateDir()))
		return strings.Contains(string(data), text)
	})
}

func pushSettings(server *ntfy, more string) string {
	return fmt.Sprintf("hooks = false\nnotify.desktop = false\nnotify.min_turn_secs = 0\nnotify.ntfy.url = %q\n%s", server.url, more)
}

func TestPushesThatWaitAreSentAfterARestart(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			server := startNtfy(t)
			home := daemonHome(t, pushSettings(server, "notify.ntfy.after = '1h'"))
			d := home.StartDaemon()
			for _, name := range []string{"answered", "waits"} {
				id := home.Declare(name, agent.NeedsInput, "--name", name)
				awaitStoredAlerts(home, `"id":"`+string(id))
			}
			d.Stop(signal)
			home.Declare("answered", agent.Working)
			// The hour passes.
			path := statedir.Alerts.In(home.Env.StateDir())
			home.Write(path, strings.ReplaceAll(home.Read(path), `"due":"2`, `"due":"1`))
			configureDaemon(home, pushSettings(server, ""))

			home.StartDaemon()
			server.await(t, "waits (bot) needs input")
			home.Declare("last", agent.NeedsInput, "--name", "last")
			server.await(t, "waits", "last")
		})
	}
}

func TestAPushThatIsBeingRetriedIsSentAfterARestart(t *testing.T) {
	server := startNtfy(t, 503)
	home := daemonHome(t, pushSettings(server, ""))
	d := home.StartDaemon()
	home.Declare("a", agent.Working, "--name", "job")
	d.Await("transition", "to=working")
	home.Declare("a", agent.Done)
	d.Await("an alert was not sent")
	d.Stop(syscall.SIGTERM)
	home.StartDaemon()
	server.await(t, "job (bot) finished", "job (bot) finished")
}

func TestRemindersGoOnAfterARestart(t *testing.T) {
	// A release that stored nothing leaves no file, and its alert is not repeated.
	home := daemonHome(t, keepAlerts+"remind_after = '1s'\n")
	home.Declare("a", agent.NeedsInput)
	for range 2 {
		d := home.StartDaemon()
		fixture.Eventually(t, "an alert comes", func() bool { return alertLines(home)[0] != "" })
		fixture.WantIn(t, alertLines(home)[0], `"reminder":true`)
		d.Stop(syscall.SIGTERM)
		fixture.Must(t, os.Remove(home.Path("alerts")))
	}
}

func TestWhatHappenedWhileNoDaemonRanIsAlertedOnce(t *testing.T) {
	home := daemonHome(t, keepAlerts)
	victim := home.Start("worker", home.Path("app"))
	home.Declare("dies", agent.Working, "--name", "dies", "--pid", strconv.Itoa(victim.PID))
	for _, name := range []string{"asks", "finishes", "seen"} {
		home.Declare(name, agent.Working, "--name", name)
	}
	home.StartDaemon().Stop(syscall.SIGTERM)
	victim.Kill()
	home.Declare("asks", agent.NeedsInput)
	home.Declare("finishes", agent.Done)
	home.Declare("seen", agent.Done)
	home.OK("seen", "seen")

	d := home.StartDaemon()
	fixture.Eventually(t, "three alerts come", func() bool { return len(alertLines(home)) >= 3 })
	fixture.WantIn(t, home.Read("alerts"), `"name":"asks"`, `"name":"finishes"`, `"name":"dies"`)
	d.Stop(syscall.SIGTERM)
	home.StartDaemon()
	home.Declare("last", agent.NeedsInput, "--name", "last")
	fixture.Eventually(t, "a fourth comes", func() bool { return len(alertLines(home)) >= 4 })
	fixture.WantIn(t, alertLines(home)[3], `"name":"last"`)
}

func TestACommandsQueueOutlivesARestart(t *testing.T) {
	home := daemonHome(t, "hooks = false\n[notify]\ndesktop = false\ntimeout_secs = 3600\ncommand = ['sleep', '3600']")
	d := home.StartDaemon()
	for _, name := range []string{"a", "b"} {
		home.Declare(name, agent.NeedsInput)
		d.Await("transition", "to=needs_input")
	}
	d.Stop(syscall.SIGTERM)
	configureDaemon(home, keepAlerts)
	home.StartDaemon()
	awaitAlerts(t, home, "bot acme/app ", "bot acme/app ")
}

func TestDoctorWarnsUntilATargetTakesAnAlertAgain(t *testing.T) {
	server := startNtfy(t, 403)
	home := daemonHome(t, pushSettings(server, `notify.command = ["sh", "-c", "test -e ~/mended"]`))
	d := home.StartDaemon()
	home.Declare("a", agent.NeedsInput)
	awaitDoctor(home, "warning", "403 Forbidden")
	awaitDoctor(home, "warning", "sh: exit status 1")
	d.Stop(syscall.SIGTERM)
	home.StartDaemon()
	awaitDoctor(home, "warning", "403 Forbidden")
	home.Write("mended", "")
	home.Declare("b", agent.NeedsInput)
	awaitDoctor(home, "ok", "they go to: command, ntfy")
}

func TestAPushLinksOnlyToAnAddressThatAPhoneCanReach(t *testing.T) {
	t.Parallel()
	for settings, want := range map[config.Web]string{
		{}:                                      "",
		{Listen: "127.0.0.1:7878"}:              "",
		{Listen: "0.0.0.0:7878", Cert: "c"}:     "",
		{Listen: "box.invalid:7878", Cert: "c"}: "https://box.invalid:7878/#/agent/1",
		{Listen: "localhost:7878", PublicURL: "https://box.invalid"}: "https://box.invalid/#/agent/1",
	} {
		if got := settings.AgentURL("1"); got != want {
			t.Errorf("%+v: got %q, want %q", settings, got, want)
		}
	}
}
