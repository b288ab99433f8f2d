package watch

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// toolsPanel turns each tool's hooks or plugin on and off.
type toolsPanel struct {
	all     []integration
	err     error
	at, top int
}

func (m *model) openTools() tea.Cmd {
	t := &toolsPanel{}
	m.open(t)
	return t.read(m)
}

func (t *toolsPanel) read(m *model) tea.Cmd {
	return background(func() ([]integration, error) { return m.integrations(m.ctx) }, func(all []integration, err error) tea.Cmd {
		if len(t.all) > 0 {
			t.at = max(0, slices.IndexFunc(all, func(i integration) bool { return i.Tool == t.all[t.at].Tool }))
		}
		t.all, t.err = all, err
		return nil
	})
}

func (t *toolsPanel) move(_ *model, by int) { t.at = max(0, min(t.at+by, len(t.all)-1)) }

func (t *toolsPanel) bindings(m *model) []binding {
	refresh := binding{keys: keys("r"), section: lookSection, help: "refresh", run: func(keyPress) tea.Cmd { return t.read(m) }}
	if len(t.all) == 0 {
		return []binding{refresh}
	}
	selected, write := t.all[t.at], "repair"
	if selected.NeverInstalled {
		write = "install"
	}
	return []binding{
		{
			keys: keys("m"), help: write + " its files", hint: write, whyNot: when(!selected.Drifted, "Its files need no repair."),
			run: func(keyPress) tea.Cmd { return t.askToTurn(m, selected.Tool, selected.On) },
		},
		{
			keys: keys("enter space"), label: "enter", help: "turn it on or off", hint: "toggle",
			run: func(keyPress) tea.Cmd { return t.askToTurn(m, selected.Tool, !selected.On) },
		},
		refresh,
	}
}

// askToTurn shows the diff first, and asks again if the files have changed while that was on the screen.
func (t *toolsPanel) askToTurn(m *model, tool string, on bool) tea.Cmd {
	state := map[bool]string{true: "on", false: "off"}[on]
	d := &dialog{title: "Turn " + tool + " " + state + "?", verb: "apply"}
	m.open(d)
	readDiff := func() (string, error) { return m.toggleDiff(m.ctx, tool, on) }
	apply := func() (string, error) { return tool + " is " + state + ".", m.toggle(m.ctx, tool, on) }
	applied := func(said string, err error) tea.Cmd {
		m.succeed(said)
		if err != nil {
			m.fail(err)
		}
		return t.read(m)
	}
	var show func(string, error)
	show = func(shown string, err error) {
		if err != nil {
			d.refuse(err)
			return
		}
		d.show(func(width int) []line { return diffLines(shown, width) }, func() tea.Cmd {
			return background(readDiff, func(diff string, err error) tea.Cmd {
				if err == nil && diff == shown {
					return background(apply, applied)
				}
				d.title = "The files have changed, so this is a new diff. Turn " + tool + " " + state + "?"
				m.interject(d)
				show(diff, err)
				return nil
			})
		})
	}
	return background(readDiff, func(diff string, err error) tea.Cmd {
		show(diff, err)
		return nil
	})
}

func (t *toolsPanel) draw(m *model, _, height int) []line {
	return append([]line{rule("Integrations", m.width)}, t.lines(m.width, height-1)...)
}

func (t *toolsPanel) lines(width, height int) []line {
	switch {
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
		l := line{gutter(i == t.at), box, {Text: pad(integration.Tool, 10)}, {Text: pad(integration.Status.Text, len(notInstalled)+2), Style: integration.Status.Style}}
		if l.width()+textWidth(integration.Title) < width {
			l = append(l, table.Cell{Text: integration.Title, Style: table.Faint})
		}
		lines = append(lines, l)
	}
	detail := paragraph(t.all[t.at].Detail, table.Faint, width)
	if t.all[t.at].Drifted {
		detail = append(detail, paragraph(driftAdvice(t.all[t.at]), table.Plain, width)...)
	}
	room := max(height-len(detail)-1, (height+1)/2, 1)
	t.top = scroll(t.top, t.at, len(lines), room)
	return slices.Concat(lines[t.top:min(t.top+room, len(lines))], []line{nil}, detail)
}

func driftAdvice(i integration) string {
	switch {
	case i.NeverInstalled:
		return "It is on, but not installed yet. Press m to install it."
	case i.On:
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
