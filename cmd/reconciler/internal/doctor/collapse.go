package doctor

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// A group of more than maxAlike dropped observations is shown as a count and a few examples.
const maxAlike, examples = 10, 3

// dropKind is what like observations share.
type dropKind struct{ source, reason string }

// kindOf leaves out the words of the reason that vary: those with a digit, a slash or a quote.
func kindOf(o Observation) dropKind {
	words := slices.DeleteFunc(strings.Fields(o.Reason), func(word string) bool { return strings.ContainsAny(word, `0123456789/"`) })
	return dropKind{o.Source, strings.Join(words, " ")}
}

// collapseDropped returns the observations to show, and a line that counts each group that was cut.
func collapseDropped(observations []Observation) (shown []Observation, summary string) {
	total := map[dropKind]int{}
	for _, o := range observations {
		if o.Verdict == reconcile.Dropped {
			total[kindOf(o)]++
		}
	}
	var lines strings.Builder
	seen := map[dropKind]int{}
	for _, o := range observations {
		kind := kindOf(o)
		if o.Verdict != reconcile.Dropped || total[kind] <= maxAlike {
			shown = append(shown, o)
			continue
		}
		seen[kind]++
		if seen[kind] <= examples {
			shown = append(shown, o)
		}
		if seen[kind] == 1 {
			fmt.Fprintf(&lines, "%d more from %s were dropped for the same reason as %s; --json lists them all.\n",
				total[kind]-examples, agent.Printable(o.Source), o.ID.Short())
		}
	}
	return shown, lines.String()
}
