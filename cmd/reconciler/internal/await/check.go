package await

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// selectExited adds the agents that ended before this wait could see them listed. Of those that
// ended before it began, it takes only one that is asked for by id or name, and an unseen failure
// in a worktree that is asked for. Any other may be left from an earlier run of the same script.
func (w *waiter) selectExited(update reconcile.Update) {
	named := len(w.Filter.IDs)+len(w.Filter.NativeIDs) > 0
	ended := w.Filter.Select(w.Within.Select(update.HowEnded))
	for _, a := range ended {
		if slices.ContainsFunc(a.NativeIDs, func(id string) bool { return w.met[nativeKey{a.Tool, id}] }) {
			continue
		}
		replaced := slices.ContainsFunc(update.Agents, func(other agent.Agent) bool { return other.Folder() == a.Folder() })
		wanted := !update.First || named && w.Count == 0 || len(w.Filter.Worktrees) > 0 && a.Unseen && a.Failed() && !replaced
		if wanted && w.claimIDs(a, ended) {
			w.entries[a.Key()] = &entry{current: &a, settled: standingOf(&a), selected: true, changed: !update.First}
		}
	}
	for _, a := range slices.Concat(update.Agents, update.HowEnded) {
		for _, id := range a.NativeIDs {
			w.met[nativeKey{a.Tool, id}] = true
		}
	}
}

type nativeKey struct{ tool, id string }

// called is how a message names an agent.
func called(a *agent.Agent) string {
	return fmt.Sprintf("%s (%s)", cmp.Or(a.Label, a.BareLabel()), a.Tool)
}

// Incomplete describes the agents whose last turn did not complete. It returns "" if there are none.
func Incomplete(agents []agent.Agent) string {
	var parts []string
	for _, a := range agents {
		what := "is " + string(a.State)
		switch {
		case a.LastTurn == agent.Completed, a.State == agent.Done && a.LastTurn == "":
			continue
		case a.Died:
			what = "died"
		case a.LastTurn == agent.Failed:
			what = "failed"
		case a.LastTurn == agent.Interrupted:
			what = "was interrupted"
		case a.State == agent.Idle, a.State == agent.Gone:
			what += ", and no source tells how its turn ended"
		}
		parts = append(parts, called(&a)+" "+what)
	}
	return strings.Join(parts, "; ")
}
