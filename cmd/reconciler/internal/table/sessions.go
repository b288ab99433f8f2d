package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
)

// Sessions is the list that `resume` shows. reasons say why earlier resumes failed.
func (s Screen) Sessions(lost, stopped []agent.Agent, reasons map[agent.ID]string, now time.Time) string {
	text := ""
	if len(lost) == 0 {
		text = "No session is lost.\n"
	}
	if len(lost)+len(stopped) == 0 {
		return text
	}
	rows := [][]Cell{Header("ID", "NAME", "TOOL", "STATE", "FOR", "WORKTREE", "TERMINAL")}
	var failures string
	for i, a := range slices.Concat(lost, stopped) {
		state := "lost"
		if i >= len(lost) {
			state = "stopped"
		}
		rows = append(rows, Row(Plain, a.ID.Short(), a.Label, a.Tool, state, Age(a.Since, now), s.Path(a.Folder()), a.Terminal.Label))
		if reasons[a.ID] != "" {
			failures += agent.Printable(a.Label+" could not be resumed last time: "+reasons[a.ID]) + "\n"
		}
	}
	return text + s.Grid(rows, []ColumnLimit{{"WORKTREE", 24}, {"NAME", 28}, {"TERMINAL", 0}, {"WORKTREE", 10}}) + failures
}

var processLimits = []ColumnLimit{{"NAME", 28}, {"CPU TIME", 0}, {"PORTS", 12}, {"NAME", 14}}

// Processes is the table of `ps`: a line for each group, and under it one for each of its processes.
func (s Screen) Processes(agents, servers, ended []*proctree.Group) string {
	rows := [][]Cell{Header("ID", "NAME", "TOOL", "PID", "MEMORY", "CPU", "CPU TIME", "PORTS")}
	var total int64
	add := func(g *proctree.Group, name string) {
		total += g.MemoryBytes
		rows = append(rows, Row(Plain, g.ID.Short(), name, g.Tool, "", view.Bytes(g.MemoryBytes), fmt.Sprintf("%.0f%%", g.CPUPercent), "", view.Ports(g.Ports)))
		for _, p := range g.Processes {
			rows = append(rows, Row(Faint, "", "  "+p.Name, "", strconv.Itoa(p.PID), view.Bytes(p.MemoryBytes), "", fmt.Sprintf("%.1fs", p.CPUSeconds), view.Ports(p.Ports)))
		}
	}
	for _, g := range agents {
		add(g, g.Label)
	}
	for _, g := range servers {
		add(g, "shared server")
	}
	for _, g := range ended {
		add(g, "left by "+g.Label)
	}
	footer := cmp.Or(view.Bytes(total), "0 MiB") + " in all."
	if len(ended) > 0 && agents != nil {
		footer += " `reconciler stop --leftovers` ends what ended agents left."
	}
	return s.Grid(rows, processLimits) + "\n" + footer + "\n"
}

// Stopping is the list that `stop` shows.
func (s Screen) Stopping(plans []app.Stopping) string {
	rows := [][]Cell{Header("ID", "NAME", "TOOL", "STATE", "PID", "MEMORY", "PORTS")}
	for _, plan := range plans {
		a := &plan.Agent
		rows = append(rows, Row(Plain, a.ID.Short(), a.Label, a.Tool, view.BadgeOf(a).Word, "", "", ""))
		for _, p := range plan.Processes {
			rows = append(rows, Row(Faint, "", "  "+p.Name, "", "", strconv.Itoa(p.PID), view.Bytes(p.MemoryBytes), view.Ports(p.Ports)))
		}
	}
	return s.Grid(rows, processLimits)
}
