// Smoke checks this machine's real processes, file events, service manager, desktop and terminals, and
// prints a report that can be pasted into a bug report. Arguments pick checks by name.
//
// Each check has a temporary home and stand-in agents. Nothing of the user's is changed.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/hack/fixture"
)

// totalTimeout leaves the last check's cleanup its time within two minutes.
const totalTimeout = 2*time.Minute - cleanupTimeout - 5*time.Second

func checks() []check {
	const usual, asksUser = 15 * time.Second, 30 * time.Second
	return []check{
		{"process", "start time, name, arguments, stop", usual, checkIdentity},
		{"folder", "a name outside ASCII, and a move", usual, checkFolder},
		{"open-files", "seen and unseen at once; sockets", usual, checkOpenFiles},
		{"exit", "reported by the kernel", usual, checkExit},
		{"who", "a session file and a hook", usual, checkWho},
		{"file-events", "no polling, 256 files allowed, no key file opened", 20 * time.Second, checkFileEvents},
		{"service", "starts, restarts after a crash, stops", 40 * time.Second, checkService},
		{"notification", "taken by the desktop", usual, checkNotification},
		{"tty", "a process's terminal has its name", usual, checkTTY},
		{"tmux", "a pane is found, read and focused", usual, checkTmux},
		{"click", "the daemon jumps for a click on an alert", usual, checkClick},
		{"sandbox", "prune knows that processes are hidden", usual, checkSandbox},
		{"signature", "permissions outlast an upgrade", asksUser, checkSignature},
		{"ghostty", "the tab of this tmux is found", asksUser, checkOwnTab},
		{"this-terminal", "its screen is read", asksUser, checkOwnTerminal},
	}
}

func main() {
	os.Exit(smoke(os.Args[1:]))
}

func smoke(names []string) (code int) {
	all := checks()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(c check) bool { return c.name == name }) {
			fmt.Fprintf(os.Stderr, "smoke: no check is named %q; with no argument it runs and names them all\n", name)
			return 2
		}
	}
	binary := os.Getenv(fixture.BinaryVariable)
	version, err := exec.Command(binary, "version").Output()
	if err != nil {
		fmt.Fprintf(os.Stderr, "smoke: %s must name a built reconciler; `make smoke` sets it\n", fixture.BinaryVariable)
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, totalTimeout, errOutOfTime)
	defer cancel()

	var system unix.Utsname
	_ = unix.Uname(&system) // fails only for a bad address
	fmt.Printf("%s, on %s/%s, kernel %s\n\n", strings.TrimSpace(string(version)), runtime.GOOS, runtime.GOARCH, unix.ByteSliceToString(system.Release[:]))
	if len(names) > 0 {
		all = slices.DeleteFunc(all, func(c check) bool { return !slices.Contains(names, c.name) })
	}
	if !report(ctx, os.Stdout, all, newRedactor(binary)) {
		return 1
	}
	return 0
}
