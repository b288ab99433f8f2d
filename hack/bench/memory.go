package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"reconciler/hack/fixture"
)

// benchMemory measures the peak memory of the commands that read a large settings file.
func benchMemory(b bench) {
	const size, parts = 15 << 20, 400_000
	member := func(i int) string { return fmt.Sprintf("\n  \"key%026d\": 1,", i) }
	var members strings.Builder
	for i := 0; members.Len() < size; i++ {
		members.WriteString(member(i))
	}
	nested := strings.Repeat("[", 90) + `"` + strings.Repeat("x", 90*size/parts) + `"` + strings.Repeat("]", 90) + ","
	for _, shape := range []struct{ name, content string }{
		{"many small members", "{" + members.String() + "\n  \"last\": 1\n}\n"},
		{"deep arrays", `{"deep": [` + strings.Repeat(nested, size/len(nested)) + "0]}"},
		{"one long string", `{"long": "` + strings.Repeat("x", size) + `"}`},
	} {
		home := fixture.NewHome(b)
		home.Write(".claude/settings.json", shape.content)
		peak := 0
		for _, command := range []string{"once --dry-run", "doctor", "once", "doctor", "uninstall"} {
			peak = max(peak, peakMemory(b, home, command))
		}
		if home.Read(".claude/settings.json") != shape.content {
			b.Fatalf("%s: uninstall did not restore the file", shape.name)
		}
		name := fmt.Sprintf("15 MiB of settings, %s: peak %d MiB", shape.name, peak>>20)
		b.atMost(name, "%.1fx", float64(peak)/float64(len(shape.content)), 10)
	}
}

// peakMemory returns a command's highest resident memory in bytes. A child's own figure starts from
// that of its parent, so GNU time, which is small, starts the command.
func peakMemory(b bench, home *fixture.Home, command string) int {
	args := append([]string{"-f", "%M", "-o", home.Path("peak"), fixture.Binary(b)}, strings.Fields(command)...)
	cmd := home.Command("/usr/bin/time", args...)
	cmd.Stderr = os.Stderr
	fixture.Must(b, cmd.Run())
	kib, err := strconv.Atoi(strings.TrimSpace(home.Read("peak")))
	fixture.Must(b, err)
	return kib << 10
}
