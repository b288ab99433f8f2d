package watch

import (
	"cmp"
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
		lines = append(lines, line{{Text: " " + view.LostText(lost) + ": A resumes" + when(lost > 1, " all"), Style: table.Alert}})
	}
	if left := len(m.processes.Leftovers); left > 0 && m.showsAgents() {
		lines = append(lines, line{faint(" Ended agents left " + countProcesses(left) + " running: P lists them")})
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

// status says how many rows are marked, or else why the first key that would be offered cannot be used.
func (m *model) status(bindings []binding) line {
	if l, ok := m.front().(lister); ok && l.controls(m).marked != "" {
		return line{{Text: " " + l.controls(m).marked, Style: accent}}
	}
	i := slices.IndexFunc(bindings, func(b binding) bool { return b.hint != "" && b.whyNot != "" })
	if i < 0 || m.input != nil || m.notice.Text != "" {
		return nil
	}
	reason, _, _ := strings.Cut(bindings[i].whyNot, "\n")
	reason, _, _ = strings.Cut(reason, "; ")
	cannot := "Cannot " + bindings[i].hint
	if strings.HasPrefix(reason, cannot) {
		return line{faint(" " + reason)}
	}
	return line{faint(" " + cannot + ". " + reason)}
}

// keyHints is the last line: the filter, the keys that fit, and the position in a list that is cut.
func (m *model) keyHints(bindings []binding) line {
	var shown, end line
	position := ""
	if l, ok := m.front().(lister); ok && m.input == nil {
		c := l.controls(m)
		shown = line{{Text: when(c.query != "", " /"+c.query+" "), Style: accent}}
		position = when(c.position != "", " "+c.position)
	}
	if m.input == nil {
		end = line{{Text: "?", Style: accent}, faint(when(m.width >= compactWidth, " keys") + position)}
	}
	for _, hint := range m.hints(bindings) {
		key, does, _ := strings.Cut(hint, " ")
		if shown.width()+textWidth(hint)+end.width()+3 > m.width {
			break
		}
		shown = append(shown, table.Cell{Text: " " + key, Style: accent}, faint(" "+does+" "))
	}
	return slices.Concat(shown, line{{Text: pad("", m.width-1-shown.width()-end.width())}}, end)
}

// hints are the footer's keys, each with its words.
func (m *model) hints(bindings []binding) (hints []string) {
	if m.input != nil {
		return m.input.hints
	}
	taken := map[string]bool{}
	for _, b := range bindings {
		if b.hint != "" && b.whyNot == "" && !taken[b.keys[0]] {
			hints = append(hints, cmp.Or(b.label, b.keys[0])+" "+b.hint)
		}
		for _, key := range b.keys {
			taken[key] = true
		}
	}
	return hints
}
