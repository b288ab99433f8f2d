package watch

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// landBinding is the key that lands an agent, for a panel other than the list.
func (m *model) landBinding(a agent.Agent) binding {
	action, row := view.ActionOf(app.Land), view.RowOf(&a)
	whyNot := row.WhyNot(app.Land, nil)
	return binding{
		keys: keys(action.Key), help: action.Help, hint: when(whyNot == "", "land"), whyNot: whyNot,
		run: func(keyPress) tea.Cmd { return m.askToLand(a, app.LandOptions{}) },
	}
}

// removeBinding is the key that removes a worktree.
func (m *model) removeBinding(w *checkouts.Assessment) binding {
	action, path := view.ActionOf(app.Remove), w.Path
	whyNot := when(w.Verdict == checkouts.Main || w.Verdict == checkouts.Missing, view.Sentence(w.Keep))
	return binding{keys: keys(action.Key), help: action.Help, hint: when(whyNot == "", "remove"), whyNot: whyNot, run: func(keyPress) tea.Cmd {
		from := m.caller()
		job := &jobPanel{title: "Remove " + m.Screen.Path(path), subject: path}
		return m.propose(job, &dialog{verb: "remove"}, func(ctx context.Context) (app.Proposal, error) {
			return m.Backend.PlanRemove(ctx, from, path, app.RemoveOptions{Save: true})
		})
	}}
}

func (m *model) askToLand(a agent.Agent, options app.LandOptions) tea.Cmd {
	d, from := &dialog{verb: "land"}, m.caller()
	toggle := func(key, hint string, changed app.LandOptions) binding {
		return binding{keys: keys(key), help: hint, hint: hint, run: func(keyPress) tea.Cmd {
			m.close(d)
			return m.askToLand(a, changed)
		}}
	}
	d.keys = []binding{
		toggle("s", when(options.Squash, "do not ")+"squash", app.LandOptions{Squash: !options.Squash, Keep: options.Keep}),
		toggle("K", when(options.Keep, "do not ")+"keep the agent", app.LandOptions{Squash: options.Squash, Keep: !options.Keep}),
	}
	job := &jobPanel{title: "Land " + a.Label, subject: a.Worktree.Path, agent: a}
	return m.propose(job, d, func(ctx context.Context) (app.Proposal, error) { return m.Backend.PlanLand(ctx, from, a, options) })
}

// propose shows a plan in d, and then its progress in job. If the worktree has a job that is running, or whose
// result has not been seen, it shows that instead.
func (m *model) propose(job *jobPanel, d *dialog, plan func(context.Context) (app.Proposal, error)) tea.Cmd {
	if earlier := m.jobs[job.subject]; earlier != nil {
		m.open(earlier)
		return nil
	}
	d.title = job.title + "?"
	m.open(d)
	return background(func() (app.Proposal, error) { return plan(m.ctx) }, func(p app.Proposal, err error) tea.Cmd {
		if !m.isOpen(d) {
			return nil
		}
		if err != nil {
			m.close(d)
			job.state = app.JobState{Steps: p.Lines, Done: true, Error: err.Error(), Prompt: app.PromptFor(err)}
			m.open(job)
			return nil
		}
		if p.Question == "" {
			d.show(func(width int) []line { return planLines(append(p.Lines, "Nothing is left to do."), width) }, nil)
			return nil
		}
		body := func(width int) []line { return stack(planLines(p.Lines, width), paragraph(p.Question, bold, width)) }
		d.show(body, func() tea.Cmd { return m.startJob(job, p) })
		return nil
	})
}

func planLines(texts []string, width int) []line {
	var blocks [][]line
	for _, text := range texts {
		if strings.HasPrefix(text, "  ") {
			blocks = append(blocks, hanging(faint("   "), faint(strings.TrimPrefix(text, "  ")), width))
		} else {
			blocks = append(blocks, paragraph(text, table.Plain, width))
		}
	}
	return slices.Concat(blocks...)
}
