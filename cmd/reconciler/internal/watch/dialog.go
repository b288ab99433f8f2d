package watch

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
)

// dialog shows a plan and asks. Only y agrees, so that a doubled Enter does nothing, and only once the plan's
// last line has been on the screen. Open it at once, and call show when a plan that takes time has been read.
type dialog struct {
	title string
	// body is nil while the plan is being read.
	body func(width int) []line
	// verb is what y does, such as "stop". agree runs after the dialog has closed, and is nil if there is nothing to agree to.
	verb  string
	agree func() tea.Cmd
	// keys are any further ones.
	keys []binding

	// unasked means that it opened by itself, so a y that comes at once was meant for something else.
	unasked bool

	top   int
	whole bool
}

// show replaces the plan, which then has to be read again.
func (d *dialog) show(body func(width int) []line, agree func() tea.Cmd) {
	d.body, d.agree, d.top, d.whole = body, agree, 0, false
}

// refuse replaces the plan with the reason that there is none.
func (d *dialog) refuse(err error) {
	d.show(func(width int) []line { return paragraph(err.Error(), table.Red, width) }, nil)
}

func (d *dialog) draw(m *model, _, height int) []line {
	above := paragraph(d.title, table.Alert, m.width)
	if height > 2*minPaneHeight {
		above = slices.Concat([]line{nil}, above, []line{nil})
	}
	if d.body == nil {
		return append(above, paragraph("Reading…", table.Faint, m.width)...)
	}
	lines, room := d.body(m.width), height-len(above)
	_, end := windowRange(len(lines), &d.top, room)
	d.whole = d.whole || end == len(lines)
	return append(above, window(lines, &d.top, room, "")...)
}

func (d *dialog) move(_ *model, by int) { d.top += by }

func (d *dialog) bindings(m *model) []binding {
	cancel := binding{keys: keys("n esc"), help: "cancel", hint: "cancel", run: do(func() { m.close(d) })}
	if d.agree == nil {
		return d.keys
	}
	agree := binding{keys: keys("y"), help: d.verb, hint: d.verb, run: func(press keyPress) tea.Cmd {
		if d.unasked && press.guarded {
			m.say("The question on screen has just changed, so that key did nothing.")
			return nil
		}
		m.close(d)
		return d.agree()
	}}
	if !d.whole {
		agree.whyNot = "Read to the end first. G goes there."
	}
	return slices.Concat([]binding{agree}, d.keys, []binding{cancel})
}

// interject opens a dialog that no key has just asked for.
func (m *model) interject(d *dialog) {
	d.unasked = true
	m.request.restartGuard(m.now)
	m.open(d)
}
