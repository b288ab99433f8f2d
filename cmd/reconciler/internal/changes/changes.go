// Package changes formats an install plan for display.
package changes

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/install"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// Preview is the diff of a plan that was not applied.
func Preview(screen table.Screen, plan *install.Plan) string {
	var out strings.Builder
	styles := map[byte]table.Style{'+': table.Green, '-': table.Red, '@': table.Faint}
	for line := range strings.Lines(plan.Diff()) {
		out.WriteString(screen.Paint(styles[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	if n := len(possible(plan)); n > 0 {
		fmt.Fprintf(&out, "\n%s would change. Nothing was written.\n", table.Count(n, "file"))
	}
	return out.String() + closing(plan)
}

// Made lists the changes of a plan that was applied, and the running agents that they concern.
func Made(screen table.Screen, plan *install.Plan, running []agent.Agent) string {
	rows := [][]table.Cell{table.Header("CHANGE", "TOOL", "FILE")}
	for _, change := range possible(plan) {
		rows = append(rows, table.Row(table.Plain, change.Action()+"d", change.Tool, screen.Path(change.Path)))
	}
	if len(rows) == 1 {
		return closing(plan)
	}
	return screen.Grid(rows, nil) + closing(plan) + restarts(screen, plan, running)
}

func possible(plan *install.Plan) []*install.Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(c *install.Change) bool { return c.Err != nil })
}

func closing(plan *install.Plan) string {
	notes := plan.Notes()
	if len(plan.Changes) == 0 && plan.Err == nil && !plan.Superseded {
		notes = append(notes, "Hooks and plugins need no change.")
	}
	return lines(notes)
}

func restarts(screen table.Screen, plan *install.Plan, running []agent.Agent) string {
	rows := [][]table.Cell{table.Header("ID", "TOOL", "PID", "FOLDER")}
	for _, a := range running {
		if a.PID != 0 && a.Parent == "" && slices.ContainsFunc(possible(plan), func(c *install.Change) bool { return c.Tool == a.Tool }) {
			rows = append(rows, table.Row(table.Plain, a.ID.Short(), a.Tool, fmt.Sprint(a.PID), screen.Path(a.Dir)))
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return "\nAlready running, and may need a restart to notice:\n" + screen.Grid(rows, nil)
}

// Failures explains each file that is left as it is.
func Failures(plan *install.Plan) string {
	var text []string
	for _, change := range plan.Changes {
		if change.Err != nil {
			text = append(text, "reconciler: "+change.Err.Error())
			for line := range strings.SplitSeq("fix: "+change.Fix, "\n") {
				text = append(text, "  "+line)
			}
		}
	}
	if plan.Err != nil {
		text = append(text, "reconciler: "+plan.Err.Error())
	}
	return lines(text)
}

// PassedOver names the tools that someone who asked for an install might wrongly take to have hooks.
func PassedOver(plan *install.Plan, request install.Request) string {
	if request.Verb != install.Install {
		return ""
	}
	var text []string
	for _, name := range request.Tools {
		if tool := catalogue.Lookup(name); !tool.Integrates() {
			text = append(text, tool.Title+" takes no hooks or plugin, and is found without them.")
		}
	}
	present := false
	for _, i := range plan.Integrations() {
		if len(i.Roots) == 0 || len(request.Tools) > 0 && !slices.Contains(request.Tools, i.Tool.Name) {
			continue
		}
		present = true
		if !i.On {
			text = append(text, fmt.Sprintf("%s stays off; `reconciler install %s` turns it on.", i.Tool.Title, i.Tool.Name))
		} else if install.NeedsVersion(i.Tool) && plan.Version(i.Tool.Name) == "" {
			text = append(text, fmt.Sprintf("`%s --version` gave no answer, so hooks that only some versions have wait until it does.", i.Tool.Command))
		}
	}
	if !present && len(request.Tools) == 0 {
		text = append(text, "No agent's config folder was found. Start an agent once, or name it: `reconciler install claude`.")
	}
	return lines(text)
}

func lines(text []string) string {
	var out strings.Builder
	for _, line := range text {
		out.WriteString(agent.Printable(line) + "\n")
	}
	return out.String()
}
