package install

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reconciler/config"
	"reconciler/reconcile/agent"
)

// diffContext is how many unchanged bytes are compared on each side of a change. It bounds the
// memory for a large file, and the length of the lines that are shown.
const diffContext = 256 << 10

// summary stands in for the diff of an owned file.
func (c *Change) summary(env config.Env) string {
	return c.Action() + " " + agent.Printable(env.Abbreviate(c.Path)) + " (reconciler's own file)\n"
}

func (c *Change) diff(env config.Env) string {
	name := agent.Printable(env.Abbreviate(c.Path))
	switch {
	case bytes.Equal(c.Before, c.After) && c.Action() == Update:
		return name + " becomes executable\n"
	case bytes.IndexByte(c.Before, 0) >= 0 || bytes.IndexByte(c.After, 0) >= 0:
		return "Binary file " + name + " differs\n"
	}
	from, to := name, name
	if c.Before == nil {
		from = os.DevNull
	} else if c.After == nil {
		to = os.DevNull
	}
	var ours map[string]bool
	if !c.Owned() {
		ours = c.target.ourWords()
	}
	var diff strings.Builder
	for i, line := range slices.Collect(strings.Lines(unifiedDiff(from, to, c.Before, c.After))) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if isContent := i >= 2 && strings.ContainsAny(line[:1], " +-"); isContent && !c.Owned() {
			line = line[:1] + redacted(line[1:], ours)
		}
		pieces := strings.Split(line, "\t")
		for i := range pieces {
			pieces[i] = agent.Printable(pieces[i])
		}
		diff.WriteString(strings.Join(pieces, "\t") + "\n")
	}
	return diff.String()
}

// unifiedDiff compares the part of two files that is within diffContext of their differences.
func unifiedDiff(from, to string, before, after []byte) string {
	shorter := min(len(before), len(after))
	prefix, suffix := 0, 0
	for prefix < shorter && before[prefix] == after[prefix] {
		prefix++
	}
	for prefix+suffix < shorter && before[len(before)-1-suffix] == after[len(after)-1-suffix] {
		suffix++
	}
	head, tail := max(prefix-diffContext, 0), max(suffix-diffContext, 0)
	excerpt := func(content []byte) string {
		text := string(content[head : len(content)-tail])
		if head > 0 {
			text = "…" + text
		}
		if tail > 0 {
			text += "…\n"
		}
		return text
	}
	old := excerpt(before)
	diff, _ := udiff.ToUnifiedDiff(from, to, old, udiff.Lines(old, excerpt(after)), udiff.DefaultContextLines) // the edits are from old
	skipped := bytes.Count(before[:head], []byte("\n"))
	for _, hunk := range diff.Hunks {
		hunk.FromLine += skipped
		hunk.ToLine += skipped
	}
	return diff.String()
}
