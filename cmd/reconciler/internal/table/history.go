package table

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/follow/history"
)

// The marks of a bar, which differ in shape too, for a terminal with no colour.
const (
	markWaiting = "!"
	markWorking = "█"
	markResting = "─"
	markGap     = "·"
	markAbsent  = " "

	minBarWidth, defaultBarWidth = 20, 60
)

// History draws a bar for each agent, and the totals by repository.
func (s Screen) History(report history.Report, zone *time.Location) string {
	const layout = "Jan 2 15:04"
	if len(report.Agents) == 0 {
		return "No agent is on record from " + report.Since.In(zone).Format(layout) + " to " + report.Until.In(zone).Format(layout) + ".\n"
	}
	rows := [][]Cell{Header("ID", "NAME", "TOOL", "REPO", "BRANCH", "TURNS", "ENDING", "WORKING", "WAITING")}
	for _, line := range report.Agents {
		rows = append(rows, Row(Plain, line.ID.Short(), line.Label, line.Tool, s.Repo(line.Worktree.RepoName()),
			line.Worktree.Branch, number("", line.Turns), view.Ending(line), TimeSpent(line.Working), TimeSpent(line.Waiting)))
	}

	labels, indent := s.historyLabels(rows)
	width := defaultBarWidth
	if s.Width > 0 {
		width = max(s.Width-indent, 1)
	}
	labels[0] += s.Paint(Faint, axis(view.BarPeriod(report), zone, width))
	for i, bar := range view.Bars(report, width) {
		labels[i+1] = strings.TrimRight(labels[i+1]+s.bar(bar), " ")
	}
	legend := fmt.Sprintf("%s working  %s waiting for you  %s at rest or unknown  %s not recorded", markWorking, markWaiting, markResting, markGap)
	if s.Width > 0 && ansi.StringWidth(legend) > s.Width {
		legend = strings.Replace(legend, "  "+markResting, "\n"+markResting, 1)
	}
	return strings.Join(labels, "\n") + "\n" + s.Paint(Faint, legend) + "\n\n" + s.totals(report.Repos)
}

// historyLabels returns the rows padded to one width, which leaves room for a bar.
func (s Screen) historyLabels(rows [][]Cell) (labels []string, width int) {
	if s.Width > 0 {
		s.Width = max(s.Width-gap-max(minBarWidth, s.Width/3), 1)
	}
	labels = strings.Split(strings.TrimSuffix(s.Grid(rows, []ColumnLimit{{"BRANCH", 10}, {"REPO", 10}, {"NAME", 16}, {"BRANCH", 0}, {"REPO", 0}, {"NAME", 8}, {"TURNS", 0}, {"ENDING", 0}}), "\n"), "\n")
	for _, label := range labels {
		width = max(width, ansi.StringWidth(label)+gap)
	}
	for i, label := range labels {
		labels[i] += strings.Repeat(" ", width-ansi.StringWidth(label))
	}
	return labels, width
}

func axis(period history.Period, zone *time.Location, width int) string {
	layout := "15:04"
	if period.Start.In(zone).Format(time.DateOnly) != period.End.In(zone).Format(time.DateOnly) {
		layout = "Jan 2 15:04"
	}
	start := period.Start.In(zone).Format(layout)
	return ansi.Truncate(start+strings.Repeat(" ", max(width-len(start)-len("now"), 1))+"now", width, "")
}

func (s Screen) bar(marks []view.Mark) string {
	cells := [...]Cell{{markAbsent, Plain}, {markGap, Faint}, {markResting, Faint}, {markWorking, Green}, {markWaiting, Alert}}
	var bar strings.Builder
	for _, mark := range marks {
		cell := cells[mark-view.MarkAbsent]
		bar.WriteString(s.Paint(cell.Style, cell.Text))
	}
	return bar.String()
}

func (s Screen) totals(totals []history.Total) string {
	rows := [][]Cell{Header("REPO", "AGENTS", "WORKING", "WAITING FOR YOU")}
	for _, total := range totals {
		rows = append(rows, Row(Plain, s.Repo(total.Repo), strconv.Itoa(total.Agents), TimeSpent(total.Working), TimeSpent(total.Waiting)))
	}
	return s.Grid(rows, []ColumnLimit{{"REPO", 10}})
}

// Repo names a repository in a history.
func (s Screen) Repo(repo string) string { return cmp.Or(s.Path(repo), "(no repository)") }

// TimeSpent is how long agents worked or waited.
func TimeSpent(d history.Seconds) string {
	if d == 0 {
		return "-"
	}
	return Span(time.Duration(d))
}
