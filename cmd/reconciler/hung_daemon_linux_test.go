package main

import (
	"sync"
	"testing"

	"reconciler/reconcile/agent"
)

func TestAlertsGoOutWhileADiskThatTheDaemonUsesHangs(t *testing.T) {
	for _, folder := range []string{".local/state/reconciler/history", "metrics", "nfs"} {
		t.Run(folder, func(t *testing.T) {
			home := daemonHome(t, "metrics.textfile = '~/metrics/m.prom'\n"+keepAlerts[len("hooks = false"):])
			home.Env = append(home.Env, "PI_CODING_AGENT_DIR="+home.Path("nfs/pi"))
			home.Write("nfs/pi/notes", "")
			home.Write("metrics/notes", "")
			d := home.StartDaemon(often)
			d.Await("repaired", "tool=pi")
			defer hang(t, home.Path(folder))()
			home.Declare("a", agent.Working)
			d.Await("transition", "to=working")
			home.Declare("a", agent.NeedsInput)
			awaitAlerts(t, home, "bot acme/app ")
		})
	}
}

func TestPassesGoOnWhileTheConfigFolderHangs(t *testing.T) {
	home := daemonHome(t, "hooks = false")
	d := home.StartDaemon(often)
	mend := sync.OnceFunc(hang(t, home.Path(".config/reconciler")))
	defer mend()
	d.Await("keeping the last good config")
	home.StartClaude("app").SetStatus("busy", "")
	d.Await("transition", "to=working")
	mend()
	d.Await("config reloaded")
}
