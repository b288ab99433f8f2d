package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/process"
)

// job is our own unit or plist, under a name that is not the real service's. It is never enabled, so
// the manager stores nothing that outlasts the session.
type job struct {
	file, text          string
	ping, status, crash []string
	start, remove       [][]string
	running             string // in the output of status
}

func launchdJob(name, dir, text string) job {
	domain, label := fmt.Sprintf("gui/%d", os.Getuid()), "local."+name
	file, target := filepath.Join(dir, label+".plist"), domain+"/"+label
	return job{
		file: file, text: strings.Replace(text, "<string>local.reconciler</string>", "<string>"+label+"</string>", 1),
		ping:   []string{"launchctl", "print", domain},
		start:  [][]string{{"launchctl", "bootstrap", domain, file}},
		status: []string{"launchctl", "print", target}, running: "state = running",
		crash:  []string{"launchctl", "kill", "SIGKILL", target},
		remove: [][]string{{"launchctl", "bootout", target}},
	}
}

func systemdJob(name, dir, text string) job {
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	unit := name + ".service"
	file := filepath.Join(dir, unit)
	return job{
		file: file, text: strings.Replace(text, "SyslogIdentifier=reconciler", "SyslogIdentifier="+name, 1),
		ping:   systemctl("show", "--property=Version"),
		start:  [][]string{systemctl("link", "--runtime", file), systemctl("start", unit)},
		status: systemctl("show", "--property=SubState", unit), running: "SubState=running",
		crash:  systemctl("kill", "--signal=KILL", unit),
		remove: [][]string{systemctl("stop", unit), systemctl("reset-failed", unit), systemctl("disable", "--runtime", unit)},
	}
}

// manage runs the manager's command with the user's own environment, which says where the manager is.
func manage(ctx context.Context, argv []string) (string, error) {
	output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", strings.Join(argv[:3], " "), err, output)
	}
	return string(output), nil
}

// serviceFile returns our unit or plist for the temporary home.
//
// A manager adds its own variables to those in the file. With the user's CLAUDE_CONFIG_DIR or
// RECONCILER_CONFIG, the daemon would edit the real settings or publish to the real fleet. So the file
// names a script that passes on only what the file sets, and systemd's variables for its watchdog.
func serviceFile(t fixture.T, home *fixture.Home) string {
	// A copy, since macOS would refuse the service a checkout in Documents.
	binary, err := os.ReadFile(fixture.Binary(t))
	fixture.Must(t, err)
	program := home.Write("bin/reconciler", string(binary))
	fixture.Must(t, os.Chmod(program, 0o700))
	printed := fixture.Finish(t, home.Command(program, "service", "print"))
	if !strings.Contains(printed.Stdout, program) {
		t.Fatalf("`service print` does not name the program: %s", printed.Stderr)
	}
	script := "#!/bin/sh\nexec /usr/bin/env -i"
	for _, name := range strings.Fields("HOME PATH XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME NOTIFY_SOCKET WATCHDOG_PID WATCHDOG_USEC") {
		script += fmt.Sprintf(` ${%s+"%[1]s=$%[1]s"}`, name)
	}
	return strings.ReplaceAll(printed.Stdout, program, home.Write(serviceScript, script+" "+fixture.Quote(program)+" \"$@\"\n"))
}

const serviceScript = "start-service"

func checkService(r *run) {
	home, name, newJob := r.home(), "reconciler-smoke-"+strings.ToLower(rand.Text()[:8]), systemdJob
	if runtime.GOOS == "darwin" {
		newJob = launchdJob
	}
	j := newJob(name, home.Dir, serviceFile(r, home))
	if !strings.Contains(j.text, name) {
		r.Fatalf("the service's file cannot be given a name of its own")
	}
	if _, err := manage(r.ctx, j.ping); err != nil {
		r.Skipf("no user service manager answers: %v", err)
	}
	home.Write(j.file, j.text)
	fixture.Must(r, os.MkdirAll(home.Env.StateDir(), 0o700))
	remove := func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout-time.Second)
		defer cancel()
		for _, argv := range j.remove {
			_, _ = manage(ctx, argv) // each fails where there is nothing to undo
		}
	}
	r.Cleanup(remove)
	for _, argv := range j.start {
		_, err := manage(r.ctx, argv)
		fixture.Must(r, err)
	}
	first := awaitDaemon(r, home, "the service has made a pass", 0)
	if status, err := manage(r.ctx, j.status); !strings.Contains(status, j.running) {
		r.Fatalf("the manager does not say %q (error: %v)", j.running, err)
	}
	_, err := manage(r.ctx, j.crash)
	fixture.Must(r, err)
	second := awaitDaemon(r, home, "the manager has restarted it", first)
	remove()
	r.await("it has stopped", func() bool {
		_, alive := process.NewTable().Get(second)
		return !alive
	})
}

// awaitDaemon returns the pid in the heartbeat, once that is not the old one.
func awaitDaemon(r *run, home *fixture.Home, what string, old int) int {
	beat := struct{ PID int }{old}
	r.await(what, func() bool {
		data, _ := os.ReadFile(filepath.Join(home.Env.StateDir(), "daemon.json"))
		return json.Unmarshal(data, &beat) == nil && beat.PID != old
	})
	return beat.PID
}
