package main

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func alertLines(home *fixture.Home) []string {
	text, _ := os.ReadFile(home.Path("alerts"))
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func TestEndsAlertAndAQuitDoesNot(t *testing.T) {
	home := daemonHome(t, keepAlerts)
	d := home.StartDaemon()
	quitter := home.StartClaude("app")
	quitter.Event("Stop", nil)
	d.Await("transition", "to=idle")
	awaitAlerts(t, home, "claude acme/app completed")
	quitter.Kill()
	d.Await("transition", "to=gone")

	victim := home.Start("worker", home.Path("app"))
	home.Declare("a", agent.Working, "--name", "victim", "--pid", strconv.Itoa(victim.PID))
	d.Await("transition", "to=working")
	victim.Kill()
	awaitAlerts(t, home, "claude acme/app completed", "bot acme/app ")
	fixture.WantIn(t, alertLines(home)[1], `"name":"victim"`, `"died":true`)

	home.Declare("b", agent.Working)
	d.Await("transition", "to=working")
	home.OK("declare", "--id", "b", "--end", "--last-turn", "completed")
	awaitAlerts(t, home, "claude acme/app completed", "bot acme/app ", "bot acme/app completed")

	home.Declare("brief", agent.Working)
	home.OK("declare", "--id", "brief", "--end", "--last-turn", "failed")
	awaitAlerts(t, home, "claude acme/app completed", "bot acme/app ", "bot acme/app completed", "bot acme/app failed")
	fixture.WantIn(t, home.OK("history", "--json", "victim"), `"name":"victim"`, `"turns":1`, `"ending":"died"`)
}

func TestHistoryHasANameGivenAfterTheLastChangeOfState(t *testing.T) {
	home := daemonHome(t, "")
	d := home.StartDaemon()
	id := home.Declare("a", agent.Working)
	d.Await("transition", "to=working")
	home.OK("name", id.Short(), "late")
	fixture.Eventually(t, "history has the name", func() bool {
		return strings.Contains(home.Run("history", "--json", "late").Stdout, `"name":"late"`)
	})
}

func TestAMutedAgentIsRemindedOfOnceUnmuted(t *testing.T) {
	home := daemonHome(t, keepAlerts+"remind_after = \"1s\"\n")
	d := home.StartDaemon()
	home.Declare("a", agent.Working, "--name", "quiet")
	d.Await("transition", "to=working")
	home.OK("mute", "quiet")
	home.Declare("a", agent.NeedsInput)
	d.Await("no alert: the agent is muted")
	home.OK("mute", "--for", "1h")
	d.Await("no alert: all are muted")
	home.OK("mute", "--off")
	fixture.Eventually(t, "two reminders", func() bool { return len(alertLines(home)) >= 2 })
	fixture.WantIn(t, alertLines(home)[0], `"reminder":true`)
}

func TestTmuxShowsAnAlertUnlessItsPaneIsInFront(t *testing.T) {
	home := daemonHome(t, keepAlerts)
	server := home.Tmux(t, "desk")
	front := server.Session(100, 24, "exec cat")
	back := server.Open("exec cat", "new-window", "-d")
	d := home.StartDaemon()
	terminal := home.Tmux(t, "glass").Session(100, 24, "tmux -u -S "+server.Socket+" attach")
	terminal.Await("[0]")
	home.Declare("a", agent.NeedsInput, "--name", "front", "--pid", strconv.Itoa(front.PID))
	d.Await("no alert: its pane is in front")
	home.Declare("b", agent.NeedsInput, "--name", "back#{pid}", "--pid", strconv.Itoa(back.PID))
	terminal.Await("back#{pid} (bot) needs input: acme/app")
}

func TestDoctorWarnsWhenAlertsHaveNowhereToGo(t *testing.T) {
	home := daemonHome(t, "hooks = false\n[notify]\ntmux = false\n")
	home.StartDaemon()
	fixture.WantIn(t, home.Run("doctor").Stdout, "nowhere to go")
}
