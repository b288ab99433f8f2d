package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/hack/fixture"
)

// daemonHome is a home whose daemon sees no agent of another test, with a repository in ~/app.
func daemonHome(t *testing.T, settings string) *fixture.Home {
	t.Parallel()
	home := fixture.NewHome(t)
	configureDaemon(home, settings)
	home.Repo("app", "acme/app")
	return home
}

func configureDaemon(home *fixture.Home, settings string) {
	home.Configure(settings + "\n[allow]\npaths = [\"~\"]\n")
}

// often is for a test that waits for passes in which nothing must happen.
const often = "--interval=50ms"

// awaitDoctor waits until doctor has a check with that status whose detail has the text.
func awaitDoctor(home *fixture.Home, status, text string) {
	home.T.Helper()
	fixture.Eventually(home.T, "doctor says "+status+": "+text, func() bool {
		return slices.ContainsFunc(fixture.Decode[doctor.Report](home.T, home.Run("doctor", "--json").Stdout).Checks, func(c doctor.Check) bool {
			return string(c.Status) == status && strings.Contains(c.Detail, text)
		})
	})
}

func TestRunRefusesBadUsage(t *testing.T) {
	home := daemonHome(t, "")
	for args, want := range map[string]string{
		"run --interval 1ms": "at least 10ms", "run --log-level loud": "debug, info", "run --log-format xml": "text nor json",
		"run --config " + home.Write("bad.toml", "intervl = 1"): `did you mean "interval"`,
		"service": "install, uninstall", "service print --platform plan9": "plan9", "service status --platform linux": "only for",
		"history --since lately": "90m", "history --since=-1h": "90m", "history --since 2999-01-01T00:00:00Z": "past time",
	} {
		switch result := home.Run(strings.Fields(args)...); {
		case result.Code != 2:
			t.Errorf("%s: got %+v, want exit 2", args, result)
		case !strings.Contains(result.Stderr, want):
			t.Errorf("%s: got %+v, want the error %q", args, result, want)
		}
	}
}

func TestThereIsOneDaemonAndWhatAKillLeavesStopsNobody(t *testing.T) {
	home := daemonHome(t, "")
	first := home.StartDaemon()
	running := fmt.Sprintf("already running (pid %d)", first.PID)
	for args, code := range map[string]int{"run": 1, "run --service": 0} {
		switch result := home.Run(strings.Fields(args)...); {
		case result.Code != code:
			t.Errorf("%s: got %+v, want exit %d", args, result, code)
		case !strings.Contains(result.Stderr, running):
			t.Errorf("%s: got %+v, want the error %q", args, result, running)
		}
	}
	switch status := home.OK("service", "status"); {
	case !strings.Contains(status, fmt.Sprintf("pid %d", first.PID)):
		t.Errorf("want the pid %d, got:\n%s", first.PID, status)
	case !strings.Contains(status, "version "+version):
		t.Errorf("want the version %s, got:\n%s", version, status)
	}

	first.Stop(syscall.SIGKILL)
	switch result := home.Run("service", "status"); {
	case result.Code != 1:
		t.Errorf("after a kill: got %+v, want exit 1", result)
	case !strings.Contains(result.Stdout, "not running"):
		t.Errorf("after a kill: got %+v, want it to say that the daemon is not running", result)
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		d := home.StartDaemon()
		switch code := d.Stop(signal); {
		case code != 0:
			t.Errorf("%s: exit %d, with %v; want exit 0", signal, code, d.Log())
		case d.Count("stopped") != 1:
			t.Errorf("%s: exit %d, with %v; want one line that says it stopped", signal, code, d.Log())
		}
	}
}

func TestADaemonWhoseStateFolderIsDeletedIsStillTheOnlyOne(t *testing.T) {
	home := daemonHome(t, "")
	d := home.StartDaemon("--interval=1h")
	fixture.Must(t, os.Rename(home.Env.StateDir(), home.Path("trash")))
	awaitDoctor(home, "ok", fmt.Sprintf("running as pid %d", d.PID))
	if result := home.Run("run"); result.Code != 1 {
		t.Errorf("a second daemon: got %+v, want exit 1", result)
	}
}

func TestADaemonThatLosesItsLockToAnotherStops(t *testing.T) {
	home := daemonHome(t, "")
	first := home.StartDaemon("--interval=1h")
	first.Signal(syscall.SIGSTOP)
	// Until each of its threads has stopped, it could still take the lock again.
	var status syscall.WaitStatus
	_, err := syscall.Wait4(first.PID, &status, syscall.WUNTRACED, nil)
	fixture.Must(t, err)
	fixture.Must(t, os.Remove(heartbeat.LockPath(home.Env)))
	second := home.StartDaemon()
	if code := first.Stop(syscall.SIGCONT); code != 1 {
		t.Errorf("the first daemon's exit code is %d, want 1", code)
	}
	awaitDoctor(home, "ok", fmt.Sprintf("running as pid %d", second.PID))
}

func TestTheConfigAppliesWithoutARestartAndABrokenOneIsToldOnce(t *testing.T) {
	home := daemonHome(t, "hooks = false")
	home.Write(".claude/settings.json", "{}\n")
	d := home.StartDaemon(often)
	d.Signal(syscall.SIGHUP)
	d.Await("config reloaded")

	home.Configure("intervl = 1")
	d.Await("keeping the last good config")
	awaitDoctor(home, "warning", "it keeps an earlier config")
	home.StartClaude("app")
	d.Await("transition", "to=idle")
	switch told := d.Count("keeping the last good config"); {
	case told != 1:
		t.Errorf("told %d times, and the settings are %s; want to be told once", told, home.Read(".claude/settings.json"))
	case home.Read(".claude/settings.json") != "{}\n":
		t.Errorf("told %d times, and the settings are %s; want them unchanged", told, home.Read(".claude/settings.json"))
	}

	configureDaemon(home, "hooks = true")
	d.Await("repaired", "tool=claude")
	if status := home.OK("service", "status"); strings.Contains(status, "earlier config") {
		t.Errorf("want no warning about an earlier config, got:\n%s", status)
	}
}

func TestEventsAloneBringEveryChangeToAPass(t *testing.T) {
	home := daemonHome(t, "")
	session := home.StartClaude("app")
	home.OK("install", "claude")
	d := home.StartDaemon("--interval=1h")
	d.Await("transition", "to=idle")
	session.SetStatus("waiting", "permission prompt")
	d.Await("transition", "to=needs_input", "waiting_for=permission", "repo=acme/app", "branch=main")
	session.Kill()
	d.Await("transition", "to=gone")
}

func TestAtRestItStillFindsAnAgentThatWritesNothing(t *testing.T) {
	home := daemonHome(t, "hooks = false")
	d := home.StartDaemon()
	home.Start("gemini", home.Path("app"))
	d.Await("transition", "tool=gemini")
}

func TestWithWatchesRefusedItPollsAndSaysSo(t *testing.T) {
	home := daemonHome(t, "hooks = false")
	// Each user namespace has a limit of its own, so this one binds nothing but the daemon.
	limited := home.Write("limited", "#!/bin/sh\nexec unshare --user --map-root-user sh -c "+
		`'echo 0 >/proc/sys/user/max_inotify_instances && exec "$@"' - `+fixture.Quote(fixture.Binary(t))+` "$@"`+"\n")
	if result := fixture.Finish(t, home.Command(limited, "version")); result.Code != 0 {
		t.Skip("no user namespace: " + result.Stderr)
	}
	d := home.LaunchDaemon(limited, often)
	d.Await("some changes are seen only by polling")
	awaitDoctor(home, "warning", "only by polling")
	home.OK("declare", "--id", "a", "--worktree", "app")
	d.Await("transition", "to=working")
	if told := d.Count("some changes are seen only by polling"); told != 1 {
		t.Errorf("told %d times that it polls, want once", told)
	}
}

func TestWipedHooksComeBackAndAToolInstalledLaterGetsItsOwn(t *testing.T) {
	home := daemonHome(t, "")
	d := home.StartDaemon(often)
	home.Write(".pi/agent/settings.json", "{}\n")
	d.Await("repaired", "tool=pi", "action=create")
	for _, theirs := range []string{`{"model": "a"}`, `{"model": "b"}`} {
		home.Write(".claude/settings.json", theirs)
		d.Await("repaired", "tool=claude")
		switch text := home.Read(".claude/settings.json"); {
		case !strings.Contains(text, "reconciler/hook"):
			t.Errorf("got %s, want our hooks in it", text)
		case !strings.HasPrefix(text, theirs[:len(theirs)-1]):
			t.Errorf("got %s, want it to start with the user's settings, %s", text, theirs)
		}
	}
	home.OK("once", "--check")

	home.OK("uninstall", "claude")
	d.Await("config reloaded")
	home.StartClaude("app")
	d.Await("transition") // it takes as long to settle as drift does
	switch d.Passes(2); {
	case home.Read(".claude/settings.json") != `{"model": "b"}`:
		t.Errorf("after uninstall: got %s, want only the user's model", home.Read(".claude/settings.json"))
	case d.Count("repaired", "tool=claude") != 2:
		t.Errorf("after uninstall: got %d repairs for claude, want still 2", d.Count("repaired", "tool=claude"))
	}
}

func TestAHalfSavedFileAndOneInMidMergeAreLeftAlone(t *testing.T) {
	home := daemonHome(t, "")
	home.Repo(".claude", "me/dotfiles")
	home.Write(".claude/settings.json", `{"model": `)
	d := home.StartDaemon(often)
	d.Await("not repaired", "tool=claude")
	merge := home.Write(".claude/.git/MERGE_HEAD", home.Read(".claude/.git/refs/heads/main"))
	if text := home.Read(".claude/settings.json"); text != `{"model": ` {
		t.Errorf("got %s, want the half-saved file unchanged", text)
	}
	home.Write(".claude/settings.json", "{}")
	switch why := fmt.Sprint(d.Await("not repaired", "tool=claude")["error"]); {
	case !strings.Contains(why, "merge"):
		t.Errorf("%s, and the settings are %s; want the merge as the reason", why, home.Read(".claude/settings.json"))
	case home.Read(".claude/settings.json") != "{}":
		t.Errorf("%s, and the settings are %s; want them unchanged", why, home.Read(".claude/settings.json"))
	}
	fixture.Must(t, os.Remove(merge))
	d.Await("repaired", "tool=claude")
}

func TestRepairPausesWhenSomethingKeepsUndoingIt(t *testing.T) {
	home := daemonHome(t, "")
	d := home.StartDaemon(often)
	for range 5 {
		home.Write(".claude/settings.json", "{}")
		d.Await("repaired", "tool=claude")
	}
	home.Write(".claude/settings.json", "{}")
	d.Await("not repaired", "tool=claude")
	awaitDoctor(home, "warning", "is paused until")
	switch d.Passes(5); {
	case home.Read(".claude/settings.json") != "{}":
		t.Errorf("told %d times, and the settings are %s; want them unchanged", d.Count("not repaired"), home.Read(".claude/settings.json"))
	case d.Count("not repaired") != 1:
		t.Errorf("told %d times, and the settings are %s; want to be told once", d.Count("not repaired"), home.Read(".claude/settings.json"))
	}
}

func TestRecordsOfDeadAgentsAreCollectedAndClaudesOwnFilesAreNot(t *testing.T) {
	home := daemonHome(t, "hooks = false")
	live, dead := home.StartClaude("app"), home.StartClaude("app")
	live.Event("Stop", nil)
	dead.Event("Stop", nil)
	records := func() int {
		paths, _ := filepath.Glob(filepath.Join(home.Env.StateDir(), "records/hooks/*.json"))
		return len(paths)
	}
	d := home.StartDaemon()
	d.Await("transition")
	d.Await("transition")
	if records() != 2 {
		t.Fatalf("got %d records, want 2", records())
	}
	dead.Kill()
	fixture.Eventually(t, "one record is left", func() bool { return records() == 1 })
	home.Read(dead.File)
}

func TestDoctorSaysWhereTheDaemonDiffersFromThisShell(t *testing.T) {
	home := daemonHome(t, "")
	d := home.StartDaemon("--interval=1h")
	awaitDoctor(home, "ok", "the same as this shell's")
	home.Env = append(home.Env, "CLAUDE_CONFIG_DIR="+home.Path("work"), "TMPDIR=/elsewhere", "XDG_RUNTIME_DIR=/elsewhere")
	awaitDoctor(home, "warning", "claude: the daemon has ~/.claude; this shell has ~/work")

	// An older release's heartbeat, from a daemon that has since hung.
	sample, err := os.ReadFile("testdata/compat/daemon.json")
	fixture.Must(t, err)
	heartbeat := filepath.Join(home.Env.StateDir(), "daemon.json")
	d.Signal(syscall.SIGSTOP)
	old := strings.Replace(string(sample), `"pid":4242`, fmt.Sprintf(`"pid":%d`, d.PID), 1)
	home.Write(heartbeat, old)
	awaitDoctor(home, "error", "stuck or stopped")
	awaitDoctor(home, "warning", "claude: the daemon has /home/user/.claude")
	home.Write(heartbeat, strings.Replace(old, `"last_pass":"2026`, `"last_pass":"2999`, 1))
	awaitDoctor(home, "warning", "this program is version "+version)
}

// asService has the home's daemons report to a stand-in for systemd, and returns how to await a report.
func asService(t *testing.T, home *fixture.Home) (await func(text string)) {
	dir, err := os.MkdirTemp("/tmp", "sd") //nolint:usetesting // a socket's path must be short
	fixture.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket, err := net.ListenPacket("unixgram", dir+"/notify")
	fixture.Must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	home.Env = append(home.Env, "NOTIFY_SOCKET="+dir+"/notify", "WATCHDOG_USEC=3000000")
	return func(text string) {
		t.Helper()
		fixture.Must(t, socket.SetReadDeadline(time.Now().Add(time.Minute)))
		for buffer, n := make([]byte, 1024), 0; !strings.Contains(string(buffer[:n]), text); {
			n, _, err = socket.ReadFrom(buffer)
			fixture.Must(t, err)
		}
	}
}

func TestAsAServiceItWaitsOutABrokenConfigAndFeedsTheWatchdogWithPasses(t *testing.T) {
	home := daemonHome(t, "intervl = 1")
	home.Write(".claude/settings.json", "{}")
	await := asService(t, home)
	d := home.LaunchDaemon(fixture.Binary(t), "--service")
	await("STATUS=waiting for a config")
	configureDaemon(home, "hooks = false\ninterval = \"1h\"")
	for fed := range 3 {
		if await("READY=1\nWATCHDOG=1\nSTATUS=0 agents"); d.Count("pass") <= fed {
			t.Errorf("the watchdog was fed %d times in %d passes, want at most once in each", fed+1, d.Count("pass"))
		}
	}
	d.Signal(syscall.SIGTERM)
	await("STOPPING=1")
	if home.Read(".claude/settings.json") != "{}" {
		t.Errorf("got the settings %s, want them unchanged: the defaults must not apply", home.Read(".claude/settings.json"))
	}
}

func TestAsAServiceItBecomesANewBinaryOnceThatRuns(t *testing.T) {
	home := daemonHome(t, "")
	repoint := func(target string) {
		fixture.Must(t, os.Symlink(target, home.Path("next")))
		fixture.Must(t, os.Rename(home.Path("next"), home.Path("reconciler")))
	}
	repoint(fixture.Binary(t))
	d := home.LaunchDaemon(home.Path("reconciler"), "--service", often)
	d.Await("pass")
	repoint(home.Write("broken", "#!/bin/sh\nexit 1\n"))
	d.Await("the binary was replaced by one that does not run")
	repoint(home.Write("newer", "#!/bin/sh\nexec "+fixture.Quote(fixture.Binary(t))+" \"$@\"\n"))
	d.Await("restarting as the new binary")
	d.Await("started", fmt.Sprint("pid=", d.PID))
}
