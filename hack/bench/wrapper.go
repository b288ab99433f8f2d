package main

import (
	"fmt"
	"os"
	"strings"

	"reconciler/hack/fixture"
)

// benchWrapper times an agent that exits at once, bare and through the script that `wrappers = true` installs.
func benchWrapper(b bench) {
	home := fixture.NewHome(b)
	home.Configure("hooks = false\nwrappers = true\n")
	agent := home.Write("bin/pi", "#!/bin/sh\necho \"$RECONCILER_PI_PID\"\n")
	fixture.Must(b, os.MkdirAll(home.Path(".pi/agent"), 0o700))
	home.OK("once")
	script := home.Path(".local/share/reconciler/bin/pi")
	if pid := fixture.Finish(b, home.Command(script)).Stdout; strings.TrimSpace(pid) == "" {
		b.Fatalf("%s did not wrap the agent", script)
	}
	times := medians(home, 200, run{argv: []string{agent}}, run{argv: []string{script}})
	b.atMost(fmt.Sprintf("added by a wrapper script to a launch of %.1f ms", millis(times[0])), "%.1f ms", millis(times[1]-times[0]), 15)
}
