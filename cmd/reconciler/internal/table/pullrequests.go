package table

import (
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

func pullCell(pull view.Pull, long bool) Cell {
	switch {
	case pull.Text == "":
		return Cell{}
	case long:
		return Cell{pull.Text, ToneStyle(pull.Tone)}
	}
	return Cell{pull.Short, ToneStyle(pull.Tone)}
}

func (s Screen) pullNotes(statuses []agent.PullStatus) string {
	var text string
	for _, note := range view.PullNotes(statuses) {
		text += s.Paint(Faint, agent.Printable(note)) + "\n"
	}
	return paragraph(text)
}
