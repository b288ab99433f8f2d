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

// Preview is the diff of a plan that was not applied. full includes the text of our own files.
func Preview(screen table.Screen, plan *install.Plan, full bool) string {
	var out strings.Builder
	styles := map[byte]table.Style{'+': table.Green, '-': table.Red, '@': table.Faint}
	for line := range strings.Lines(plan.Diff(full)) {
		out.WriteString(screen.Paint(styles[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	if n := len(possible(plan)); n > 0 {
		fmt.Fprintf(&out, "\n%s would change. Nothing was written.\n", table.Count(n, "file"))
	}
	if !full && slices.ContainsFunc(possible(plan), (*install.Change).Owned) {
		out.WriteString("--full shows the text of reconciler's own files too.\n")
	}
	return out.String() + closing(plan)
}

// Made lists the changes of a plan that was applied, and the running agents that they concern.
func Made(screen table.Screen, plan *install.Plan, running []agent.Agent) string {
	return list(screen, plan, "d") + closing(plan) + restarts(screen, plan, running)
}

// Pending lists the changes of a plan that is yet to be applied.
func Pending(screen table.Screen, plan *install.Plan) string {
	return list(screen, plan, "") + closing(plan)
}

// Tally counts the changes of a plan that was applied, for someone who has seen them listed.
func Tally(plan *install.Plan) string {
	if n := len(possible(plan)); n > 0 {
		return table.Count(n, "file") + " changed."
	}
	return "no file changed."
}

// list is a table of the changes. ending makes the tense of their verbs.
func list(screen table.Screen, plan *install.Plan, ending string) string {
	rows := [][]table.Cell{table.Header("CHANGE", "TOOL", "FILE")}
	for _, change := range possible(plan) {
		rows = append(rows, table.Row(table.Plain, change.Action()+ending, change.Tool, screen.Path(change.Path)))
	}
	if len(rows) == 1 {
		return ""
	}
	return screen.Grid(rows, nil)
}

func possible(plan *install.Plan) []*install.Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(c *install.Change) bool { return c.Err != nil })
}

func closing(plan *install.Plan) string {
	notes := plan.Notes()
	if len(plan.Changes) == 0 && plan.Err == nil && !plan.Superseded {
		notes = append(notes, unchanged(plan))
	}
	return lines(notes)
}

// unchanged says why a plan is empty.
func unchanged(plan *install.Plan) string {
	switch on, off := presentTools(plan); {
	case len(on) > 0:
	case !plan.Config.Hooks:
		return "Hooks and plugins are off; `reconciler setup` turns them on."
	case len(off) > 0:
		return "Hooks and plugins are off for " + strings.Join(off, ", ") + "; `reconciler install " + strings.Join(off, " ") + "` turns them on."
	default:
		return "No hook or plugin is needed yet, because no tool that takes one has a config folder."
	}
	return "Hooks and plugins need no change."
}

// presentTools names the tools that have a config folder, by whether their hooks are on.
func presentTools(plan *install.Plan) (on, off []string) {
	for _, i := range plan.Integrations() {
		switch {
		case len(i.Roots) == 0:
		case i.On:
			on = append(on, i.Tool.Name)
		default:
			off = append(off, i.Tool.Name)
		}
	}
	return on, off
}

// StillOn names the tools that keep their hooks after others were uninstalled.
func StillOn(plan *install.Plan) string {
	if on, _ := presentTools(plan); len(on) > 0 {
		return "Hooks and plugins stay on for " + strings.Join(on, ", ") + "; `reconciler uninstall` turns them all off.\n"
	}
	return ""
}

// Concern reports whether a running agent may need a restart to notice changes that were made.
func Concern(made []*install.Change, a agent.Agent) bool {
	return a.PID != 0 && a.Parent == "" && slices.ContainsFunc(made, func(c *install.Change) bool { return c.Err == nil && c.Tool == a.Tool })
}

func restarts(screen table.Screen, plan *install.Plan, running []agent.Agent) string {
	rows := [][]table.Cell{table.Header("ID", "TOOL", "PID", "FOLDER")}
	for _, a := range running {
		if Concern(plan.Changes, a) {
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
	for _, i := range plan.Integrations() {
		if len(i.Roots) == 0 || len(request.Tools) > 0 && !slices.Contains(request.Tools, i.Tool.Name) {
			continue
		}
		if !i.On {
			text = append(text, fmt.Sprintf("%s is listed without hooks; `reconciler install %s` adds them.", i.Tool.Title, i.Tool.Name))
		} else if install.NeedsVersion(i.Tool) && plan.Version(i.Tool.Name) == "" {
			text = append(text, fmt.Sprintf("`%s --version` gave no answer, so the hooks that need a recent version are left out for now.", i.Tool.Command))
		}
	}
	if on, off := presentTools(plan); len(on)+len(off)+len(request.Tools) == 0 {
		text = append(text, "Start your tool once, or name it: `reconciler install claude`.")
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
