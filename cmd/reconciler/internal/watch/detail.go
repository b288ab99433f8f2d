package watch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// labelWidth is the width of the detail pane's first column.
const labelWidth = 10

// detail describes the selected agent. A short pane first drops the fields that the row also shows,
// then shortens the reason, so that the reason and the latest steps stay visible.
func (m *model) detail(width, height int, now time.Time) []line {
	a, _ := m.list.selection()
	name := line{{Text: " " + a.Tool, Style: bold}, {Text: " " + a.ID.Short(), Style: table.Faint}}
	state := line{{Text: " " + table.StateText(a.Status), Style: table.StateStyle(a.Status)}, {Text: " " + table.Age(a.Since, now)}}
	title := []line{name, state}
	if name.width()+state.width() < width-1 {
		title = []line{slices.Concat(name, line{{Text: " "}}, state)}
	}
	facts := labelled(width, "changes", m.git.changes(a.Worktree), "folder", m.Screen.Path(a.Folder()),
		"terminal", table.TerminalText(a.Terminal))
	extras := labelled(width, "host", a.Host, "repo", a.Worktree.Repo, "branch", strings.TrimSpace(a.Worktree.Branch+" "+pullRequest(a)),
		"pid", ifNonZero(a.PID, strconv.Itoa(a.PID)), "with", ifNonZero(a.Subagents, table.Count(a.Subagents, "subagent")))
	why, briefWhy := m.why(a, width)
	var steps []line
	for _, step := range slices.Backward(m.timeline[timelineKey(a, m.latest.Host)]) {
		steps = append(steps, line{
			{Text: pad(" "+clock(step.time, now), labelWidth), Style: table.Faint},
			{Text: stateWithin(step.Status, width-labelWidth), Style: table.StateStyle(step.Status)},
		})
	}
	const minSteps, headings = 2, 4
	switch spare := height - len(title) - len(facts) - len(why) - minSteps; {
	case spare >= len(extras)+headings:
		return slices.Concat(title, facts, extras, section("Why", why), section("Timeline", steps))
	case spare >= headings:
		return slices.Concat(title, facts, section("Why", why), section("Timeline", steps))
	case spare+len(why)-len(briefWhy) >= headings/2:
		return slices.Concat(title, facts, briefWhy, section("Timeline", steps))
	}
	return slices.Concat(title, facts, briefWhy, steps)
}

// labelled takes labels and values in turn, and leaves out those with no value.
func labelled(width int, pairs ...string) (lines []line) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			lines = append(lines, line{{Text: pad(" "+pair[0], labelWidth), Style: table.Faint}, {Text: truncateLeft(pair[1], width-labelWidth-1)}})
		}
	}
	return lines
}

func ifNonZero(n int, text string) string {
	if n == 0 {
		return ""
	}
	return text
}

func section(heading string, lines []line) []line {
	if len(lines) == 0 {
		return nil
	}
	return append([]line{nil, {{Text: " " + heading, Style: bold}}}, lines...)
}

// why returns the winning source's reason, and the sources that disagree.
func (m *model) why(a agent.Agent, width int) (lines, brief []line) {
	brief = labelled(width, "source", a.Source)
	for _, v := range m.latest.Verdicts {
		switch {
		case v.Agent != a.ID || v.Ruling == reconcile.Dropped:
		case v.Ruling == reconcile.Listed:
			lines = append(lines, paragraph(v.Source.Name+": "+v.Reason+".", table.Plain, width)...)
		case v.State != agent.Unknown && v.State != a.State:
			lines = append(lines, paragraph(fmt.Sprintf("%s says %s, but %s.", v.Source.Name, v.State, v.Reason), table.Faint, width)...)
			brief = append(brief, labelled(width, "beats", fmt.Sprintf("%s (%s)", v.Source.Name, v.State))...)
		}
	}
	return lines, brief
}

func clock(t, now time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) != now.Format(time.DateOnly) {
		return t.Format("Jan 2")
	}
	return t.Format(time.TimeOnly)
}
