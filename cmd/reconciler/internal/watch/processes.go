package watch

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
)

// processesMsg is what `ps` would list.
type processesMsg struct {
	app.Processes
	byAgent map[agent.ID]*proctree.Group
	err     error
}

func (msg processesMsg) apply(m *model) {
	m.processes = msg
}

// of returns an agent's processes, which are none if they are not known.
func (msg *processesMsg) of(a *agent.Agent) proctree.Group {
	if g := msg.byAgent[a.ID]; g != nil && !view.IsRemote(a) {
		return *g
	}
	return proctree.Group{}
}

// processPolls read every process. So unless their panel is open, that is done only when an agent comes or goes, when
// the user is back, and now and then while one works.
func (m *model) processPolls() []poll {
	_, inFront := m.front().(*processesPanel)
	p := pace{delay: time.Second, reads: 1}
	switch {
	case !m.loaded:
		return nil
	case inFront:
		p = pace{shortest: 2 * time.Second, longest: 2 * time.Second}
	case !m.showsAgents():
		return nil
	case m.anyWorking:
		p.shortest, p.longest, p.reads = repoRefresh, repoRefresh, 0
	}
	type processesKey struct {
		pace
		members uint64
		visit   time.Time
	}
	snapshot := m.localSnapshot()
	return []poll{{processesKey{p, m.members, m.git.visit}, func(context.Context) tea.Msg {
		msg := processesMsg{byAgent: map[agent.ID]*proctree.Group{}}
		msg.Processes, msg.err = m.Backend.Processes(snapshot, reconcile.Filter{})
		for _, g := range msg.Agents {
			msg.byAgent[g.ID] = g
		}
		return msg
	}, p}}
}

func (m *model) processFacts(a *agent.Agent, width int) []line {
	g := m.processes.of(a)
	if len(g.Processes) == 0 {
		return nil
	}
	text := joinWords(" in ", view.Bytes(g.MemoryBytes), countProcesses(len(g.Processes)))
	return slices.Concat(fact("memory", table.Cell{Text: text}, width), fact("ports", table.Cell{Text: view.Ports(g.Ports)}, width))
}

func countProcesses(n int) string { return strconv.Itoa(n) + " process" + when(n != 1, "es") }

// processesPanel lists each agent's processes, the shared servers, and what ended agents have left running.
type processesPanel struct{ sheet[owner] }

// owner is a row of the panel.
type owner struct {
	*proctree.Group
	kind table.Cell
}

const runningKind, leftoverKind = "agent", "leftover"

func (m *model) openProcesses() {
	p := &processesPanel{}
	p.identify = func(o *owner) identity { return identity{fmt.Sprint(o.ID, o.Tool, o.Root.PID), o.kind.Text} }
	m.open(p)
}

func (p *processesPanel) draw(m *model, y, height int) []line {
	var all []owner
	var total int64
	add := func(groups []*proctree.Group, kind table.Cell) {
		for _, g := range groups {
			if len(g.Processes) > 0 {
				all, total = append(all, owner{g, kind}), total+g.MemoryBytes
			}
		}
	}
	add(m.processes.Ended, table.Cell{Text: leftoverKind, Style: table.Alert})
	add(m.processes.Agents, table.Cell{Text: runningKind})
	add(m.processes.Servers, faint("shared server"))
	empty := "No agent has a process running."
	if m.processes.byAgent == nil {
		empty = "Reading…"
	} else if m.processes.err != nil {
		empty = m.processes.err.Error()
	}
	how := layout[owner]{
		columns: []column[owner]{
			textColumn("NAME", table.Plain, func(o *owner) string { return o.Label + when(o.Label == "", o.Tool) }),
			textColumn("TOOL", table.Faint, func(o *owner) string { return o.Tool }),
			{title: "KIND", cell: func(o *owner) table.Cell { return o.kind }},
			figureColumn("MEMORY", func(o *owner) string { return view.Bytes(o.MemoryBytes) }, func(o *owner) float64 { return float64(o.MemoryBytes) }),
			figureColumn("CPU", func(o *owner) string { return fmt.Sprintf("%3.0f%%", o.CPUPercent) }, func(o *owner) float64 { return o.CPUPercent }),
			textColumn("PORTS", table.Plain, func(o *owner) string { return view.Ports(o.Ports) }),
			{title: "PROCESSES", rest: true, cell: func(o *owner) table.Cell { return faint(view.Processes(o.Processes)) }},
		},
		limits: slices.Concat([]table.ColumnLimit{cutTo("NAME", 24), cutTo("PORTS", 12)}, without("TOOL", "CPU", "PORTS"), []table.ColumnLimit{cutTo("NAME", 8)}, without("KIND")),
		details: func(o *owner) (string, []line) {
			return joinWords(" ", o.Label, o.kind.Text), processLines(o.Processes)
		},
	}
	title := rule(joinWords(" · ", "Processes", when(total > 0, view.Bytes(total)+" in all")), m.width)
	return append([]line{title}, p.drawRows(m, all, how, empty, y+1, height-1)...)
}

func processLines(processes []proctree.Process) (lines []line) {
	for _, p := range processes {
		ports := when(len(p.Ports) > 0, "  port "+view.Ports(p.Ports))
		lines = append(lines, line{faint(fmt.Sprintf(" %7d  ", p.PID)), {Text: pad(p.Name, 16)}, {Text: fmt.Sprintf(" %8s", view.Bytes(p.MemoryBytes)) + ports}})
	}
	return lines
}

func (p *processesPanel) bindings(m *model) []binding {
	var rows []view.Row
	var leftovers []proctree.Process
	for _, o := range p.chosen() {
		i := slices.IndexFunc(m.latest.local, func(a agent.Agent) bool { return a.ID == o.ID })
		if o.kind.Text == leftoverKind {
			leftovers = append(leftovers, o.Processes...)
		} else if o.kind.Text == runningKind && i >= 0 {
			rows = append(rows, view.RowOf(&m.latest.local[i]))
		}
	}
	agents, whyNot := m.takers(app.Stop, rows)
	end := binding{keys: keys("X"), help: "stop an agent, or end leftovers", hint: when(len(p.rows) > 0, "stop"), whyNot: whyNot}
	end.run = func(keyPress) tea.Cmd { return m.askToStop(agents...) }
	switch {
	case len(leftovers) > 0 && len(rows) > 0:
		end.whyNot = "Mark either agents or leftovers."
	case len(leftovers) > 0:
		end.hint, end.whyNot, end.run = "end", "", do(func() { m.askToEnd(leftovers) })
	case len(rows) == 0 && len(p.marks) == 0:
		end.whyNot = "It is no agent's own process."
	}
	all := m.processes.Leftovers
	return append([]binding{end, {
		keys: keys("E"), help: "end all leftovers", hint: when(len(all) > 0, "end all leftovers"),
		whyNot: when(len(all) == 0, "No ended agent has left anything running."), run: do(func() { m.askToEnd(all) }),
	}}, p.sheetBindings(m)...)
}

func (m *model) askToEnd(leftovers []proctree.Process) {
	d := &dialog{title: "End " + countProcesses(len(leftovers)) + " that ended agents left running?", verb: "end"}
	m.open(d)
	d.show(func(int) []line { return processLines(leftovers) }, func() tea.Cmd {
		m.clearMarks()
		from := m.caller()
		return m.inBackground("Ending…", func() (string, error) {
			err := m.Backend.StopLeftovers(m.ctx, from, leftovers)
			return when(err == nil, "Ended: "+view.Processes(leftovers)), err
		})
	})
}
