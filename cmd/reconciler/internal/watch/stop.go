package watch

import (
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// names is one agent's label, or else how many there are.
func names(agents []agent.Agent) string {
	if len(agents) == 1 {
		return agents[0].Label
	}
	return table.Count(len(agents), "agent")
}

// askToStop shows what a stop would end.
func (m *model) askToStop(agents ...agent.Agent) tea.Cmd {
	d := &dialog{title: "Stop " + names(agents) + "?", verb: "stop"}
	m.open(d)
	read := func() ([]app.Stopping, error) { return m.Backend.PlanStop(m.ctx, agents...) }
	return background(read, func(plans []app.Stopping, err error) tea.Cmd {
		if err != nil {
			d.refuse(err)
			return nil
		}
		d.show(func(width int) []line { return stopLines(plans, width) }, func() tea.Cmd { return m.stop(plans) })
		return nil
	})
}

func stopLines(plans []app.Stopping, width int) []line {
	var blocks [][]line
	for _, plan := range plans {
		block := agentLines([]agent.Agent{plan.Agent})
		if plan.InTurn {
			block = append(block, hanging(faint("   "), table.Cell{Text: "It is in the middle of a turn.", Style: table.Alert}, width)...)
		}
		if len(plan.Processes) > 0 {
			block = append(block, hanging(faint("   ends "), table.Cell{Text: view.Processes(plan.Processes)}, width)...)
		}
		blocks = append(blocks, block)
	}
	return stack(slices.Concat(blocks...), paragraph("A draft that was not sent is lost. The Sessions tab resumes what you stop.", table.Faint, width))
}

// stop cuts a turn off only if the plan said that it would.
func (m *model) stop(plans []app.Stopping) tea.Cmd {
	m.clearMarks()
	from := m.caller()
	return m.inBackground("Stopping…", func() (string, error) {
		var stopped []string
		var errs []error
		for _, plan := range plans {
			_, err := m.Backend.Do(m.ctx, from, app.Action{Verb: app.Stop, Agents: []agent.Agent{plan.Agent}, Confirmed: plan.InTurn})
			if errors.Is(err, app.ErrInTurn) {
				err = errors.New(plan.Agent.Label + " has begun a turn since you were asked, so it was left running")
			}
			if err == nil {
				stopped = append(stopped, plan.Agent.Label)
			}
			errs = append(errs, err)
		}
		return doneText(app.Stop, stopped), errors.Join(errs...)
	})
}
