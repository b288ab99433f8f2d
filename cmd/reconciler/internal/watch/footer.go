package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
)

// messages are the footer's lines above the keys, the most important first.
func (m *model) messages() (lines []line) {
	if m.notice.Text != "" {
		lines = paragraph(m.notice.Text, m.notice.Style, m.width)
	}
	if m.input != nil {
		lines = append(lines, m.input.render(m.width, max(1, min(5, m.height/2-1-len(lines))))...)
	}
	for _, failure := range m.latest.Errors[:min(len(m.latest.Errors), 2)] {
		lines = append(lines, line{{Text: " ! " + failure.Source + " failed: " + failure.Error, Style: table.Red}})
	}
	if hosts := m.latest.unreachable; len(hosts) > 0 {
		lines = append(lines, line{{Text: " ! unreachable: " + strings.Join(hosts, ", "), Style: table.Red}})
	}
	if lost := len(m.latest.Lost); lost > 0 {
		lines = append(lines, line{{Text: " " + view.LostText(lost) + ": O resumes", Style: table.Alert}})
	}
	if until := m.latest.MutedUntil; until.After(m.now) {
		lines = append(lines, line{faint(" Alerts are muted for " + table.Span(until.Sub(m.now)))})
	}
	if failures := m.latest.UsageErrors; len(failures) > 0 {
		lines = append(lines, line{faint(" ! usage is incomplete: " + failures[0].Error)})
	}
	if !m.showsAgents() {
		return lines
	}
	return slices.Concat(lines, m.quotaLines())
}

// keyHints is the last line: the filter, the keys that fit, and the position in a list that is cut.
func (m *model) keyHints() line {
	var shown line
	position := ""
	onList := m.showsAgents() && m.input == nil
	if onList && m.list.query != "" {
		shown = line{{Text: " /" + m.list.query + " ", Style: accent}}
	} else if onList && len(m.list.visible) < len(m.list.rows) {
		position = fmt.Sprintf(" %d/%d", m.list.at+1, len(m.list.rows))
	}
	var end line
	if m.input == nil {
		end = line{{Text: "?", Style: accent}, faint(when(m.width >= compactWidth, " keys") + position)}
	}
	for _, hint := range m.hints() {
		key, does, _ := strings.Cut(hint, " ")
		if shown.width()+textWidth(hint)+end.width()+3 > m.width {
			break
		}
		shown = append(shown, table.Cell{Text: " " + key, Style: accent}, faint(" "+does+" "))
	}
	return slices.Concat(shown, line{{Text: pad("", m.width-1-shown.width()-end.width())}}, end)
}

// hints are the footer's keys, each with its words.
func (m *model) hints() (hints []string) {
	if m.input != nil {
		return m.input.hints
	}
	taken := map[string]bool{}
	for _, b := range m.bindings(m.front()) {
		if b.hint != "" && b.whyNot == "" && !taken[b.keys[0]] {
			hints = append(hints, cmp.Or(b.label, b.keys[0])+" "+b.hint)
		}
		for _, key := range b.keys {
			taken[key] = true
		}
	}
	return hints
}
