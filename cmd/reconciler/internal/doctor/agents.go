package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Sources reports each source that failed, and each that found something it could not read.
func Sources(env config.Env, snapshot reconcile.Snapshot) []Check {
	var checks []Check
	abbreviate := env.Abbreviator()
	for _, failure := range snapshot.Errors {
		result := Error
		if failure.Minor {
			result = Warning
		}
		checks = append(checks, Check{"source " + failure.Source, result, abbreviate(failure.Error), "fix what the error names; until then its agents may be missing"})
	}
	unread := map[string][]string{}
	for _, v := range snapshot.Verdicts {
		if v.Fault != nil {
			unread[v.Source.Name] = append(unread[v.Source.Name], v.Fault.Error())
		} else if v.Note != "" {
			unread[v.Source.Name] = append(unread[v.Source.Name], v.Note)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(unread)) {
		detail := abbreviate(unread[source][0])
		if more := len(unread[source]) - 1; more > 0 {
			detail += fmt.Sprintf(" (and %d more, among the observations)", more)
		}
		checks = append(checks, Check{"source " + source, Warning, detail, "correct or remove the file; if its tool changed the format, upgrade reconciler"})
	}
	if len(checks) == 0 {
		return []Check{{"sources", OK, "all answered", ""}}
	}
	return checks
}

// SharedCheckouts warns of agents that can overwrite each other's edits.
func SharedCheckouts(env config.Env, agents []agent.Agent) []Check {
	const name = "shared checkout"
	var checks []Check
	for _, shared := range checkouts.SharedCheckouts(agents) {
		var names []string
		for _, a := range agents {
			if slices.Contains(shared.Agents, a.ID) {
				names = append(names, a.Label+" ("+a.Tool+")")
			}
		}
		detail := fmt.Sprintf("%d agents share %s: %s", len(names), env.Abbreviator()(shared.Worktrees[0]), strings.Join(names, ", "))
		checks = append(checks, Check{name, Warning, detail, "give each its own worktree, as `reconciler new` does"})
	}
	if len(checks) == 0 {
		return []Check{{name, OK, "no two agents share one", ""}}
	}
	return checks
}
