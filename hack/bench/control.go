package main

import (
	"fmt"
	"strings"
	"time"

	"reconciler/hack/fixture"
)

// benchControl times `answer` through the real bridge, to a stand-in plugin. TestAnswerTimes in hack/e2e
// does the same with real agents.
func benchControl(b bench) {
	home := fixture.NewConfinedHome(b, fixture.ControlOn)
	plugin := home.StartClaude(home.Path("app")).StartControl()
	id := string(home.Only().ID)
	var took []time.Duration
	for n := range 200 {
		request := fmt.Sprint("r", n)
		plugin.Ask(request, "permission", "Bash", fixture.Fields{"command": "make"})
		took = append(took, run{argv: []string{fixture.Binary(b), "answer", id, "--request", request, "--approve"}}.time(home))
	}
	b.note("answer, until confirmed: median", fmt.Sprintf("%.0f ms", millis(percentile(took, 0.5))))
	b.atMost("answer, until confirmed: 95th percentile", "%.0f ms", millis(percentile(took, 0.95)), 300)

	// The rest of its resident memory is the binary's code, which all bridges share.
	for line := range strings.Lines(home.Read(fmt.Sprintf("/proc/%d/status", plugin.BridgePID))) {
		var name string
		var kib float64
		if _, err := fmt.Sscan(line, &name, &kib); err == nil && (name == "VmRSS:" || name == "RssAnon:") {
			b.note("the bridge after 200 answers, "+name, fmt.Sprintf("%.1f MiB", kib/1024))
		}
	}
}
