package watch

import (
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/enrich/checkouts"
)

// pruneBinding prunes among the marked worktrees or, with no marks, among those that the filter shows.
func (t *worktreesTab) pruneBinding(m *model) binding {
	among := t.rows
	if len(t.marks) > 0 {
		among = t.chosen()
	}
	var paths []string
	for _, w := range among {
		if w.Keep == "" {
			paths = append(paths, w.Path)
		}
	}
	return binding{
		keys: keys("p"), help: "prune, after showing the plan", hint: "prune" + when(len(paths) > 0, fmt.Sprint(" ", len(paths))),
		whyNot: when(len(paths) == 0, "None of these is merged, saved and unused for a day."),
		run:    func(keyPress) tea.Cmd { return m.askToPrune(paths) },
	}
}

func (m *model) askToPrune(paths []string) tea.Cmd {
	d := &dialog{title: "Prune? Every branch stays.", verb: "remove"}
	m.open(d)
	var q checkouts.Query
	read := func() (plan checkouts.Report, err error) {
		scope := m.worktreeScope()
		scope.Dirs, scope.Exact = paths, true
		q, err = m.Backend.WorktreeQuery(m.ctx, scope)
		if err != nil {
			return plan, err
		}
		plan = m.Backend.CheckoutReader().Plan(m.ctx, q)
		plan.Worktrees = slices.DeleteFunc(plan.Worktrees, func(w *checkouts.Assessment) bool { return !slices.Contains(paths, w.Path) })
		return plan, nil
	}
	return background(read, func(plan checkouts.Report, err error) tea.Cmd {
		if err != nil {
			d.refuse(err)
			return nil
		}
		planned := slices.DeleteFunc(slices.Clone(plan.Worktrees), func(w *checkouts.Assessment) bool { return w.Keep != "" })
		text := m.Screen.PrunePlan(plan, m.now) + m.Screen.Unread(plan.Errors)
		d.show(func(width int) []line { return printed(text, width) }, func() tea.Cmd { return m.prune(planned, q) })
		if len(planned) == 0 {
			d.title, d.agree = "Nothing can be pruned.", nil
		}
		return nil
	})
}

// prune goes on after a worktree that fails.
func (m *model) prune(planned []*checkouts.Assessment, q checkouts.Query) tea.Cmd {
	m.clearMarks()
	return m.inBackground("Removing…", func() (string, error) {
		var errs []error
		var freed int64
		for _, w := range planned {
			kept, err := m.Backend.RemoveWorktree(m.ctx, w, q)
			switch {
			case err != nil:
				errs = append(errs, fmt.Errorf("%s: %w", m.Screen.Path(w.Path), err))
			case kept != "":
				errs = append(errs, fmt.Errorf("kept %s: %s", m.Screen.Path(w.Path), kept))
			default:
				freed += w.Bytes
			}
		}
		return fmt.Sprintf("Removed %s and freed %s.", table.Count(len(planned)-len(errs), "worktree"), table.Bytes(freed)), errors.Join(errs...)
	})
}
