package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// detail describes the selected agent, what matters most first, since a low pane cuts it short.
func (m *model) detail(width int, now time.Time) []line {
	a, _ := m.list.selection()
	lines := []line{
		{{Text: " " + a.Tool, Style: bold}, {Text: " " + a.ID.Short(), Style: table.Faint}},
		{{Text: " " + table.StateText(a.Status), Style: table.StateStyle(a.Status)}, {Text: " " + table.Age(a.Since, now)}},
	}
	const label = 10
	for _, fact := range m.facts(a) {
		if fact[1] != "" {
			lines = append(lines, line{{Text: pad(" "+fact[0], label), Style: table.Faint}, {Text: lastOf(fact[1], width-label-1)}})
		}
	}
	if why := m.why(a, width); len(why) > 0 {
		lines = slices.Concat(lines, []line{nil, {{Text: " Why", Style: bold}}}, why)
	}
	if steps := m.timeline[timelineKey(a, m.news.Host)]; len(steps) > 0 {
		lines = append(lines, nil, line{{Text: " Timeline", Style: bold}})
		for _, step := range slices.Backward(steps) {
			lines = append(lines, line{
				{Text: pad(" "+clock(step.time, now), label), Style: table.Faint}, {Text: table.StateText(step.Status), Style: table.StateStyle(step.Status)},
			})
		}
	}
	return lines
}

func (m *model) facts(a agent.Agent) [][2]string {
	facts := [][2]string{
		{"changes", m.git.changes(a.Worktree)}, {"host", a.Host}, {"repo", a.Worktree.Repo},
		{"branch", strings.TrimSpace(a.Worktree.Branch + " " + pullRequest(a))},
		{"folder", m.Screen.Path(cmp.Or(a.Worktree.Path, a.Dir))}, {"terminal", table.TerminalText(a.Terminal)},
	}
	if a.PID != 0 {
		facts = append(facts, [2]string{"pid", strconv.Itoa(a.PID)})
	}
	if a.Subagents > 0 {
		facts = append(facts, [2]string{"with", table.Count(a.Subagents, "subagent")})
	}
	return facts
}

// why gives the winner's reason, and the sources that disagree.
func (m *model) why(a agent.Agent, width int) (lines []line) {
	for _, o := range a.Seen {
		i := slices.IndexFunc(m.news.Verdicts, func(v reconcile.Verdict) bool { return v.Observation == o })
		if i < 0 {
			continue
		}
		switch v := m.news.Verdicts[i]; {
		case v.Ruling == reconcile.Listed:
			lines = append(lines, paragraph(v.Source.Name+": "+v.Reason+".", table.Plain, width)...)
		case v.State != agent.Unknown && v.State != a.State:
			lines = append(lines, paragraph(fmt.Sprintf("%s says %s, but %s.", v.Source.Name, v.State, v.Reason), table.Faint, width)...)
		}
	}
	return lines
}

func clock(t, now time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != now.Format(time.DateOnly) {
		return t.Format("Jan 2")
	}
	return t.Format(time.TimeOnly)
}
