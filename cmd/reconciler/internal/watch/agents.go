package watch

import (
	"slices"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// agentsTab is the list of agents, and under it a pane for the selected one. Their state is in the model, since
// the header and other panels use it too.
type agentsTab struct{}

// minPaneHeight is the fewest lines in which the pane is of use, with its title.
const minPaneHeight = 5

// draw gives the list a height that does not depend on the selection.
func (agentsTab) draw(m *model, y, height int) []line {
	m.list.position = ""
	_, m.list.marked = markedRows(m.list.marks, m.list.rows, identifyAgent)
	switch {
	case len(m.list.rows) == 0:
		return m.emptyList()
	case m.pane.zoomed:
		return m.drawPane(y, height)
	case m.pane.hidden || height < 2*minPaneHeight:
		return m.drawList(y, height)
	}
	lines := m.drawList(y, height*3/5)
	listHeight := min(len(lines)+1, height*3/5)
	return append(fill(lines, listHeight), m.drawPane(y+listHeight, height-listHeight)...)
}

// move moves the selection, or scrolls a pane that is zoomed or that a text is being typed for.
func (agentsTab) move(m *model, by int) {
	if m.pane.zoomed || m.input != nil && m.input.changed == nil {
		m.pane.scroll(by)
	} else {
		m.list.move(by)
	}
}

func (m *model) emptyList() []line {
	title, advice := "No agents are running.", "N starts one, and one that you start yourself shows here too. If it does not, `reconciler doctor` says why."
	switch {
	case !m.loaded:
		return nil
	case len(m.list.agents) > 0:
		title, advice = "No agent matches.", "Esc clears the filter."
	case m.latest.anyListed:
		title, advice = "No agent matches.", "The command line's filters leave out all that are running."
	case len(m.latest.Errors) > 0:
		title, advice = "No agents are in sight.", "A source has failed, so some may be missing. `reconciler doctor` says more."
	}
	return slices.Concat([]line{nil}, paragraph(title, bold, m.width), paragraph(advice, table.Faint, m.width))
}

func (agentsTab) controls(m *model) *listControls { return &m.list.listControls }

// showAgent selects an agent in its tab, as soon as it is listed.
func (m *model) showAgent(id agent.ID) {
	m.showTab(agentsIndex)
	m.list.awaited = id
	m.list.search("")
}
