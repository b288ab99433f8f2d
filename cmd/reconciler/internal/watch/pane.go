package watch

import (
	"fmt"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

// page is what the pane shows of the selected agent.
type page int

const (
	summaryPage page = iota
	changesPage
	screenPage
	whyPage
	pageCount
)

func (p page) String() string { return [...]string{"Summary", "Changes", "Screen", "Why"}[p] }

// pane is the part of the frame that describes the selected agent.
type pane struct {
	page           page
	hidden, zoomed bool
	agent          agent.Key // that top belongs to
	top            int       // the first line shown; on the screen's page, counted up from the last

	// These describe the latest frame.
	drawn, wantsScreen bool
	y, height          int
}

func (p *pane) turnTo(page page) { p.page, p.top, p.hidden = (page+pageCount)%pageCount, 0, false }

func (p *pane) scroll(by int) {
	if p.page == screenPage {
		by = -by
	}
	p.top = max(0, min(p.top+by, math.MaxInt32/2))
}

// splitWidth is the narrowest pane that has the screen beside the page.
const splitWidth = 120

// drawPane fills height lines, from line y of the frame.
func (m *model) drawPane(y, height int) []line {
	a, _ := m.list.selection()
	p := &m.pane
	if p.agent != a.Key() {
		p.agent, p.top = a.Key(), 0
	}
	if height <= 0 {
		return nil
	}
	p.drawn, p.y, p.height = true, y, height-1
	width, side := m.width, 0
	if m.width >= splitWidth && p.page != screenPage && !p.zoomed {
		width = max(m.width*2/5, 58)
		side = m.width - width - 1
	}
	lines := slices.Concat([]line{m.paneTitle(a, y, width)}, m.drawPage(a, width, height-1, side > 0))
	if side > 0 {
		return beside(lines, m.sidePane(a, side, height-1), width, height)
	}
	return lines
}

// paneTitle is a rule with the agent's title and the pages. A narrow one names only the current page.
func (m *model) paneTitle(a agent.Agent, y, width int) line {
	const allPagesWidth = 56
	var tabs line
	var turns []page
	for p := range pageCount {
		switch {
		case p == m.pane.page && width < allPagesWidth:
			tabs, turns = append(tabs, table.Cell{Text: " ‹" + p.String() + "› ", Style: accent}), append(turns, p+1)
		case p == m.pane.page:
			tabs, turns = append(tabs, table.Cell{Text: "[" + p.String() + "]", Style: accent}), append(turns, p)
		case width >= allPagesWidth:
			tabs, turns = append(tabs, faint(" "+p.String()+" ")), append(turns, p)
		}
	}
	title := joinWords(": ", a.Label, m.peeks[a.Key()].Title)
	title = " " + pad(title, min(textWidth(title), width-tabs.width()-5)) + " "
	l := line{faint("─"), {Text: title, Style: bold}, faint(strings.Repeat("─", max(width-textWidth(title)-tabs.width()-2, 0)))}
	for i, tab := range tabs {
		m.targets = append(m.targets, target{y, l.width(), l.width() + textWidth(tab.Text), func() tea.Cmd {
			m.pane.turnTo(turns[i])
			return nil
		}})
		l = append(l, tab)
	}
	return append(l, faint("─"))
}

func (m *model) drawPage(a agent.Agent, width, height int, hasSide bool) []line {
	p := &m.pane
	hint := "  J K scroll"
	if p.zoomed {
		hint = ""
	}
	switch p.page {
	case changesPage:
		return window(m.changesPage(a, width), &p.top, height, hint)
	case whyPage:
		return window(m.whyPage(a, width), &p.top, height, hint)
	case screenPage:
		lines := m.screenPage(a, width)
		p.top = clampTop(p.top, len(lines), height)
		return window(lines, new(len(lines)-height-p.top), height, hint)
	}
	lines, requestEnd := m.summaryPage(a, width, height, hasSide)
	if _, end := windowRange(len(lines), &p.top, height); requestEnd > 0 && height >= 3 && width >= minRequestWidth {
		m.request.visible = true
		m.request.whole = m.request.whole || end >= requestEnd
	}
	return window(lines, &p.top, height, hint)
}

// sidePane is the agent's screen or, if that cannot be read, its changes.
func (m *model) sidePane(a agent.Agent, width, height int) []line {
	lines := m.screenPage(a, width)
	if screen, known := m.screenOf(a); known && len(screen) == 0 && m.pane.page != changesPage {
		return append([]line{rule("Changes", width)}, window(m.changesPage(a, width), new(0), height, "")...)
	}
	return screenEnd(joinWords(" ", "Screen", view.RowOf(&a).Where), lines, width, height)
}

// screenEnd is a title, and the last lines of a screen that fit in height.
func screenEnd(title string, screen []line, width, height int) []line {
	if len(screen) > height {
		title += fmt.Sprintf(" (last %d of %d lines)", height, len(screen))
		screen = screen[len(screen)-height:]
	}
	return append([]line{rule(title, width)}, screen...)
}

func rule(title string, width int) line {
	return line{faint("─ " + title + " " + strings.Repeat("─", max(width-textWidth(title)-3, 0)))}
}

func (m *model) screenPage(a agent.Agent, width int) []line {
	m.pane.wantsScreen = true
	lines, known := m.screenOf(a)
	peek, _ := m.peek(a)
	switch {
	case peek.Hidden:
		return paragraph(textIsHidden, table.Faint, width)
	case known && len(lines) == 0:
		return paragraph("Its screen cannot be read from here.", table.Faint, width)
	}
	return lines
}
