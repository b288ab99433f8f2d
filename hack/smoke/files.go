package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/hack/fixture"
)

// checkFileEvents runs a daemon that polls once an hour, so only an event can bring a pass.
func checkFileEvents(r *run) {
	home := r.home()
	app := home.Repo(oddFolder, "acme/app")
	for i := range 300 {
		home.Write(fmt.Sprintf(".claude/sessions/%d.key", i), "made up")
	}
	limited := home.Write("limited", "#!/bin/sh\nulimit -n 256 && exec "+fixture.Quote(fixture.Binary(r))+" \"$@\"\n")
	daemon := home.LaunchDaemon(limited, "--interval=1h")
	// A pass that is still due from an earlier cause would see the change without any event.
	after := func(what string, change func(), state string) {
		r.await("the daemon is at rest", quiet(func() int { return daemon.Count("pass") }))
		change()
		r.await(what+" brings a pass", func() bool { return daemon.Count("transition", "to="+state) > 0 })
	}
	var claude *fixture.Claude
	after("a new file", func() { claude = home.StartClaude(app) }, "idle")
	after("a write in place", func() { claude.SetStatus("busy", "") }, "working")
	switch held := heldBy(r, daemon.PID); {
	case len(held) == 0:
		r.Fatalf("the daemon's open files cannot be listed")
	case slices.ContainsFunc(held, func(path string) bool { return strings.HasSuffix(path, ".key") }):
		r.Fatalf("the daemon has a key file open")
	}
	after("an exit", claude.Kill, "gone")
	for _, line := range daemon.Log() {
		if line["msg"] == "some changes are seen only by polling" {
			r.Fatalf("%v", line["error"])
		}
	}
}

// quiet returns a condition that holds once a count is above 0 and has not changed for a second and a half.
// It holds after three seconds in any case, since the user's own agents can bring passes too.
func quiet(count func() int) func() bool {
	last, began, since := 0, time.Now(), time.Now()
	return func() bool {
		if now := count(); now != last {
			last, since = now, time.Now()
		}
		return last > 0 && (time.Since(since) > 1500*time.Millisecond || time.Since(began) > 3*time.Second)
	}
}
