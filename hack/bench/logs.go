package main

import (
	"fmt"
	"strings"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// benchLogs times `who` on a working Codex thread, with each size of rollout in a CODEX_HOME of its own.
func benchLogs(b bench) {
	home := fixture.NewHome(b)
	home.Repo("app", "acme/app")
	line := func(kind string, payload fixture.Fields) string {
		return fixture.JSON(b, fixture.Fields{"timestamp": agent.Stamp(time.Now().Add(time.Minute)), "type": kind, "payload": payload})
	}
	long := line("response_item", fixture.Fields{
		"type": "function_call_output", "output": strings.Repeat("ok  \tapp/web\t0.123s \"cached\"\n", fixture.LongLine/34),
	})
	who := func(root string, grow func(path string)) run {
		const id = "00000000-0000-7000-8000-000000000001"
		rollout := home.Append(root+"/sessions/rollout-"+id+".jsonl",
			line("session_meta", fixture.Fields{"cwd": home.Path("app")}), line("event_msg", fixture.Fields{"type": "task_started"}))
		grow(rollout)
		codex := home.Start("codex", "app", "--no-daemon")
		codex.Hold(3, root+"/thread-writer-locks/"+id+".lock")
		codex.Hold(4, rollout)
		argv := []string{"/usr/bin/env", "CODEX_HOME=" + home.Path(root), fixture.Binary(b), "who", "--json", "--state", "working"}
		if output := fixture.Finish(b, home.Command(argv[0], argv[1:]...)).Stdout; !strings.Contains(output, `"logs"`) {
			b.Fatalf("the %s log shows no working thread: %s", root, output)
		}
		return run{argv: argv}
	}
	times := medians(home, 60,
		who("small", func(string) {}),
		who("long", func(path string) { home.Append(path, long) }),
		who("huge", func(path string) { home.Inflate(path, long) }))
	b.note("who, with a small log", fmt.Sprintf("%.1f ms", millis(times[0])))
	b.note("who, with a small log and one 10 MB line", fmt.Sprintf("%.1f ms", millis(times[1])))
	b.atMost(fmt.Sprintf("who, with 1 GB of such lines (%.1f ms), against that", millis(times[2])), "%.2fx", ratio(times[2], times[1]), 1.1)
}
