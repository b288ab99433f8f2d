package table

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// maxHostLines is how many hosts get a line of their own under a table.
const maxHostLines = 10

// Hosts counts a fleet's hosts, and names those that are unreachable or have an error. Without a fleet
// it is empty.
func (s Screen) Hosts(snapshot reconcile.Snapshot) string {
	if snapshot.Hosts == nil {
		return ""
	}
	if snapshot.Failed(agent.Fleet.Name) {
		return "\n" + s.Paint(Red, "The other hosts are out of sight.") + "\n"
	}
	text := "\n" + s.Paint(Faint, HostCounts(snapshot)) + "\n"
	failing := slices.DeleteFunc(slices.Clone(snapshot.Hosts), func(h reconcile.Host) bool {
		return h.State != reconcile.Unreachable && h.Error == ""
	})
	for _, h := range failing[:min(len(failing), maxHostLines)] {
		problem := h.Error
		if problem == "" {
			problem = "unreachable, last seen " + Age(h.LastSeen, snapshot.ObservedAt) + " ago"
		}
		text += s.Paint(Red, agent.Printable(h.Name+": "+problem)) + "\n"
	}
	if more := len(failing) - maxHostLines; more > 0 {
		text += s.Paint(Red, fmt.Sprintf("and %d more: --json lists every host", more)) + "\n"
	}
	return text
}

// HostCounts is a line such as "3 hosts: 2 live, 1 unreachable".
func HostCounts(snapshot reconcile.Snapshot) string {
	var counts []string
	for _, state := range []reconcile.HostState{reconcile.Live, reconcile.Unreachable, reconcile.SignedOff} {
		if n := len(snapshot.HostsThatAre(state)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(state), "_", " ")))
		}
	}
	return Count(len(snapshot.Hosts), "host") + ": " + strings.Join(counts, ", ")
}
