package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// The checks here notice that a vendor has changed something that an integration depends on.

// Warning is a sign that a tool's integration may not work.
type Warning struct {
	Tool, Problem, Fix string
}

// silentAfter is how long an agent may run in an unknown state before its hooks count as silent.
const silentAfter = 30 * time.Minute

// Unreported returns, by tool, the agents that should have run our hooks or plugin by now and have
// not: those that another source saw finish a turn, those that have run for long in no known state, and
// those in a sandbox that is known to stop hooks.
func Unreported(snapshot reconcile.Snapshot) map[string][]agent.Agent {
	reported := map[agent.ID]bool{}
	for _, v := range snapshot.Verdicts {
		reported[v.Agent] = reported[v.Agent] || v.Source.EventDriven || v.Source == agent.Declared
	}
	silent, table := map[string][]agent.Agent{}, process.NewTable()
	for _, a := range snapshot.Agents {
		overdue := a.Finished && a.State == agent.Idle || a.State == agent.Unknown && snapshot.ObservedAt.Sub(a.StartedAt) > silentAfter
		// A program that drives an agent decides whether that loads the user's settings.
		if a.PID != 0 && !a.Driven && !reported[a.ID] && (overdue || inSeatbelt(table, a)) && reportsTurns(catalogue.Lookup(a.Tool)) {
			silent[a.Tool] = append(silent[a.Tool], a)
		}
	}
	return silent
}

func reportsTurns(tool *catalogue.Tool) bool {
	return tool != nil && (len(tool.Plugin.Files) > 0 ||
		slices.ContainsFunc(tool.Hooks.Events, func(e catalogue.Event) bool { return e.Means == catalogue.TurnCompleted }))
}

// Silent warns of each tool that has such agents although its integration is installed and not blocked.
func (p *Plan) Silent(unreported map[string][]agent.Agent) (warnings []Warning) {
	table := process.NewTable()
	for _, i := range p.Integrations() {
		// An agent with a config folder of its own never loaded what is installed.
		agents := slices.DeleteFunc(slices.Clone(unreported[i.Tool.Name]), func(a agent.Agent) bool {
			info, _ := table.Get(a.PID)
			match, ok := scan.Recognise(table, info)
			return ok && len(scan.OtherRoots(table, []scan.Match{match}, i.Roots)) > 0
		})
		blocked := func(root string) bool { return len(p.Blockers(i.Tool, root)) > 0 }
		if len(agents) == 0 || i.Status != Installed || slices.ContainsFunc(i.Roots, blocked) {
			continue
		}
		if at := slices.IndexFunc(agents, func(a agent.Agent) bool { return inSeatbelt(table, a) }); at >= 0 {
			warnings = append(warnings, seatbeltWarning(i.Tool, agents[at], p.Launcher.StateDir()))
			continue
		}
		who := "agent " + agents[0].ID.Short()
		if len(agents) > 1 {
			who += fmt.Sprintf(" and %d more", len(agents)-1)
		}
		warnings = append(warnings, Warning{
			i.Tool.Name, "installed but silent: nothing was ever reported by " + who,
			"start a new agent and give it a prompt; if that one is silent too, " + i.Tool.Title + " may have changed: upgrade reconciler",
		})
	}
	return warnings
}

// VersionCheck asks tools for their versions, once for each binary. The zero value is ready for use.
type VersionCheck struct {
	answers map[string]toolVersion
}

// Unverified warns of each of the tools whose major version is newer than any that was verified.
func (c *VersionCheck) Unverified(ctx context.Context, env config.Env, tools []string) (warnings []Warning) {
	answers := make([]toolVersion, len(tools))
	var probes sync.WaitGroup
	for i, name := range tools {
		tool := catalogue.Lookup(name)
		if tool == nil || tool.Verified == "" {
			continue
		}
		if binary := findTool(env, tool); binary != "" && c.answers[name].validFor(binary) {
			answers[i] = c.answers[name]
		} else if binary != "" {
			probes.Go(func() { answers[i] = probe(ctx, env, tool, binary, false) })
		}
	}
	probes.Wait()
	if c.answers == nil {
		c.answers = map[string]toolVersion{}
	}
	for i, name := range tools {
		c.answers[name] = answers[i]
		if tool, version := catalogue.Lookup(name), answers[i].Version; version != "" && catalogue.Major(version) > catalogue.Major(tool.Verified) {
			warnings = append(warnings, Warning{
				name, fmt.Sprintf("%s %s is a newer major version than any that was verified (%s)", tool.Title, version, tool.Verified),
				"upgrade reconciler; until then its states may be wrong",
			})
		}
	}
	return warnings
}

// ToolsOf returns the names of the agents' tools.
func ToolsOf(agents []agent.Agent) []string {
	tools := map[string]bool{}
	for _, a := range agents {
		tools[a.Tool] = true
	}
	return slices.Sorted(maps.Keys(tools))
}
