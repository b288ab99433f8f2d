package watch

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

type toolsTab struct {
	toolsListed
	at, top int
	plan    *toolPlanned // set while it waits for confirmation
	planTop int
	busy    bool
}

type (
	toolsListed struct {
		all []integration
		err error
	}
	toolPlanned struct {
		tool  string
		on    bool
		diff  string
		again bool // the diff that was agreed to is out of date
		err   error
	}
	toolToggled toolPlanned
)

func (p toolPlanned) verb() string {
	if p.on {
		return "on"
	}
	return "off"
}

func (m *model) listTools() tea.Cmd {
	return func() tea.Msg {
		all, err := m.integrations(m.ctx)
		return toolsListed{all, err}
	}
}

func (m *model) pressInTools(key string) tea.Cmd {
	t := &m.tools
	switch {
	case key == "r":
		return m.listTools()
	case key == "esc":
		m.onTools = false
	case len(t.all) == 0:
	case key == "enter", key == "space":
		return m.planToggle(!t.all[t.at].On)
	case key == "m" && t.all[t.at].Drifted:
		return m.planToggle(t.all[t.at].On)
	default:
		t.at = max(0, min(t.at+m.distance(key), len(t.all)-1))
	}
	return nil
}

func (m *model) planToggle(on bool) tea.Cmd {
	if m.tools.busy {
		return nil
	}
	m.tools.busy = true
	plan := toolPlanned{tool: m.tools.all[m.tools.at].Tool, on: on}
	return func() tea.Msg {
		plan.diff, plan.err = m.toggleDiff(m.ctx, plan.tool, plan.on)
		return plan
	}
}

// pressInPlan accepts only y as confirmation, so that a doubled Enter changes no file.
func (m *model) pressInPlan(key string) tea.Cmd {
	t := &m.tools
	switch plan := *t.plan; key {
	case "y":
		t.plan, t.busy = nil, true
		return func() tea.Msg { return m.apply(plan) }
	case "n", "esc", "q":
		t.plan = nil
	default:
		t.planTop += m.distance(key)
	}
	return nil
}

// apply asks again if the files have changed while the diff was on the screen.
func (m *model) apply(plan toolPlanned) tea.Msg {
	shown := plan.diff
	plan.diff, plan.err = m.toggleDiff(m.ctx, plan.tool, plan.on)
	if plan.err != nil || plan.diff != shown {
		plan.again = true
		return plan
	}
	plan.err = m.toggle(m.ctx, plan.tool, plan.on)
	return toolToggled(plan)
}

func (m *model) handleTools(msg tea.Msg) tea.Cmd {
	t := &m.tools
	switch msg := msg.(type) {
	case toolsListed:
		if len(t.all) > 0 {
			t.at = max(0, slices.IndexFunc(msg.all, func(i integration) bool { return i.Tool == t.all[t.at].Tool }))
		}
		t.toolsListed = msg
	case toolPlanned:
		t.busy = false
		if msg.err != nil {
			m.notice = table.Cell{Text: msg.err.Error(), Style: table.Red}
		} else if m.onTools {
			t.plan, t.planTop = &msg, 0
		}
	case toolToggled:
		t.busy = false
		m.notice = table.Cell{Text: msg.tool + " is " + toolPlanned(msg).verb() + ".", Style: table.Green}
		if msg.err != nil {
			m.notice = table.Cell{Text: msg.err.Error(), Style: table.Red}
		}
		return m.listTools()
	}
	return nil
}

func (t *toolsTab) render(width, height int) []line {
	switch {
	case t.plan != nil:
		lines := diffLines(t.plan.diff, width)
		t.planTop = clampTop(t.planTop, len(lines), height-1)
		question := line{{Text: " Turn " + t.plan.tool + " " + t.plan.verb() + "?", Style: bold}}
		if t.plan.again {
			question = append(question, table.Cell{Text: " The files have changed, so this is a new diff.", Style: table.Alert})
		}
		if more := len(lines) - t.planTop - (height - 1); more > 0 {
			question = append(question, table.Cell{Text: " ↓ " + table.Count(more, "more line"), Style: table.Faint})
		}
		return append([]line{question}, lines[t.planTop:]...)
	case t.err != nil:
		return paragraph(t.err.Error(), table.Red, width)
	case len(t.all) == 0:
		return paragraph("Looking…", table.Faint, width)
	}
	var lines []line
	for i, integration := range t.all {
		box := table.Cell{Text: "[ ] ", Style: table.Faint}
		if integration.On {
			box = table.Cell{Text: "[x] "}
		}
		l := line{gutter(i == t.at), box, {Text: pad(integration.Tool, 10)}, {Text: pad(integration.Status.Text, 11), Style: integration.Status.Style}}
		if l.width()+textWidth(integration.Title) < width {
			l = append(l, table.Cell{Text: integration.Title, Style: table.Faint})
		}
		lines = append(lines, l)
	}
	detail := paragraph(t.all[t.at].Detail, table.Faint, width)
	if t.all[t.at].Drifted {
		detail = append(detail, paragraph(driftAdvice(t.all[t.at].On), table.Plain, width)...)
	}
	room := max(height-len(detail)-1, (height+1)/2)
	t.top = scroll(t.top, t.at, len(lines), room)
	return slices.Concat(lines[t.top:min(t.top+room, len(lines))], []line{nil}, detail)
}

func driftAdvice(on bool) string {
	if on {
		return "It is on, but its files are missing or out of date. Press m to write them."
	}
	return "It is off, but its files are still there. Press m to remove them."
}

// diffLines wraps rather than cuts, since the user is agreeing to all of it.
func diffLines(diff string, width int) (lines []line) {
	blanks := strings.NewReplacer("\t", "    ", "\r", "", "\n", "")
	for text := range strings.Lines(diff) {
		style := table.Plain
		switch {
		case strings.HasPrefix(text, "+++"), strings.HasPrefix(text, "---"):
			style = bold
		case strings.HasPrefix(text, "+"):
			style = table.Green
		case strings.HasPrefix(text, "-"):
			style = table.Red
		case strings.HasPrefix(text, "@@"):
			style = accent
		}
		for part := range strings.SplitSeq(ansi.Hardwrap(agent.Printable(blanks.Replace(text)), max(width-1, 2), true), "\n") {
			lines = append(lines, line{{Text: " " + part, Style: style}})
		}
	}
	return lines
}
