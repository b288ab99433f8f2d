package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"reconciler/hack/corpus"
	"reconciler/hack/fixture"
)

// rareWord is in one session of a history. Its letters are common ones.
const rareWord = "Reentrant"

func historyToSearch(b bench, size int64) (*fixture.Home, *corpus.History) {
	home, history := newHistory(b, size)
	home.Chat("rare", "/nowhere").Prompt("Is it " + rareWord + "?")
	return home, history
}

func searchOf(home *fixture.Home) cost {
	c, out := measure(home, fixture.Binary(home.T), "search", strings.ToLower(rareWord))
	if strings.Count(out, rareWord) != 1 {
		home.T.Fatalf("search gives %q", out)
	}
	return c
}

// benchSearch takes turns with ripgrep, which reads the same files.
func benchSearch(b bench) {
	const rounds = 9
	ripgrep, err := exec.LookPath(os.Getenv("RIPGREP"))
	if err != nil {
		b.Fatalf("RIPGREP must name ripgrep's program, as `make bench` has it: %v", err)
	}
	home, history := historyToSearch(b, 500e6)
	tenth, _ := historyToSearch(b, 50e6)
	var theirs, ours, small []cost
	for range rounds {
		c, _ := measure(home, ripgrep, "-Fil", strings.ToLower(rareWord), home.Path(".claude"), home.Path(".codex"))
		theirs, ours, small = append(theirs, c), append(ours, searchOf(home)), append(small, searchOf(tenth))
	}
	b.note(fmt.Sprintf("rg -Fil, %d MB in %d files", history.Bytes/1e6, len(history.Files)), typical(theirs).String())
	b.note("search for a rare word", typical(ours).String())
	b.atMost("  wall, to ripgrep's", "%.2fx", ratio(typical(ours).wall, typical(theirs).wall), 2)
	b.atMost("  memory", "%.0f MiB", typical(ours).mebibytes, 64)
	b.atMost("  processor, against a tenth of the history", "%.1fx", ratio(typical(ours).processor, typical(small).processor), 11)
	for name, args := range map[string][]string{"a word in every prompt": {corpus.Prose}, "a field's name": {"timestamp"}, "nothing": nil} {
		c, _ := measure(home, append([]string{fixture.Binary(b), "search"}, args...)...)
		b.note("search for "+name, c.String())
	}
}

// benchLastTurn reads the end of a long transcript, of a session that has ended.
func benchLastTurn(b bench) {
	home := fixture.NewHome(b)
	chat := home.Chat("long", "/nowhere")
	for range 4000 { // of 50 kB each
		chat.Prompt("Go on").Call("Write", fixture.Fields{"content": strings.Repeat("text ", 10_000)}).Result(false).Reply("Done")
	}
	argv := []string{fixture.Binary(b), "log", "--last=1", chat.ID().Short()}
	if _, out := measure(home, argv...); strings.Count(out, "Go on") != 1 {
		b.Fatalf("log gives %.200q", out)
	}
	b.atMost("log --last 1 of 200 MB", "%.0f ms", millis(medians(home, 20, run{argv: argv})[0]), 100)
}
