package watch

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// whyPage has the winning source's reason, the sources that disagree, and the latest states.
func (m *model) whyPage(a agent.Agent, width int) []line {
	var reasons, steps []line
	for _, v := range m.latest.Verdicts {
		switch {
		case v.Agent != a.ID || v.Ruling == reconcile.Dropped:
		case v.Ruling == reconcile.Listed:
			reasons = slices.Concat(paragraph(v.Source.Name+": "+v.Reason+".", table.Plain, width), reasons)
		case v.State != agent.Unknown && v.State != a.State:
			reasons = append(reasons, paragraph(fmt.Sprintf("%s says %s, but %s.", v.Source.Name, v.State, v.Reason), table.Faint, width)...)
		}
	}
	ids := slices.Concat(fact("id", table.Cell{Text: a.ID.Short()}, width), fact("source", table.Cell{Text: a.Source}, width))
	if a.PID != 0 {
		ids = append(ids, fact("pid", table.Cell{Text: strconv.Itoa(a.PID)}, width)...)
	}
	for _, step := range slices.Backward(m.timeline[a.Key()]) {
		state := view.PastBadge(step.Status)
		steps = append(steps, fact(clock(step.time, m.now), table.Cell{Text: state.Text, Style: table.ToneStyle(state.Tone)}, width)...)
	}
	if len(steps) > 0 {
		steps = slices.Insert(steps, 0, line{{Text: " Timeline", Style: bold}})
	}
	return stack(reasons, ids, steps)
}

func clock(t, now time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != now.Format(time.DateOnly) {
		return t.Format("Jan 2")
	}
	return t.Format(time.TimeOnly)
}
