package watch

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
)

// mark shows the state by shape alone, for a sidebar and for a screen with no colour.
func mark(status agent.Status) string {
	switch {
	case status.NeedsPerson():
		return "▲"
	case status.State == agent.NeedsInput:
		return "△"
	case status.State == agent.Working:
		return "●"
	case status.LastTurn == agent.Failed:
		return "✗"
	case status.State == agent.Done:
		return "■"
	case status.LastTurn == agent.Completed:
		return "✓"
	case status.State == agent.Idle:
		return "○"
	case status.State == agent.Suspended:
		return "‖"
	}
	return "?"
}

// stateWithin is a state with its detail, or the more specific of the two where both do not fit.
func stateWithin(status agent.Status, width int) string {
	if text := table.StateText(status); len(text) <= width {
		return text
	}
	return cmp.Or(string(status.WaitingFor), string(status.LastTurn), string(status.State))
}

func pullRequest(a agent.Agent) string {
	if a.PR == 0 {
		return ""
	}
	return "#" + strconv.Itoa(a.PR)
}

func folderName(a agent.Agent) string {
	if dir := a.Folder(); dir != "" {
		return path.Base(dir)
	}
	return ""
}

// place distinguishes an agent from the others in its group.
func (g group) place(a agent.Agent) string {
	place := cmp.Or(a.Worktree.Branch, folderName(a))
	if g.urgent && a.Worktree.Branch != "" {
		place = path.Base(cmp.Or(a.Worktree.Repo, a.Worktree.Path)) + ":" + place
	}
	if a.Host != "" {
		place += " @" + a.Host
	}
	return place
}

// columns are widths in cells. One of 0 is left out.
type columns struct{ tool, place, age, state, gap int }

const (
	minPlaceWidth = 14
	maxRowWidth   = 88 // so that the eye can still follow a row on a very wide screen
	// maxMeasuredRows bounds the cost of a frame. More rows, as in a fleet, get fixed column widths.
	maxMeasuredRows = 1000
)

// columns keeps the place readable on a narrow screen. It first shortens the state, then drops
// the state and the age's second unit.
func (l *list) columns(width int) columns {
	c := columns{age: len("23h59m"), gap: 2}
	if len(l.flat) > maxMeasuredRows {
		c.tool, c.place = len("└ mimocode"), maxRowWidth
	} else {
		for _, g := range l.groups {
			for _, row := range g.rows {
				c.tool = max(c.tool, textWidth(row.Prefix()+row.Tool))
				c.place = max(c.place, textWidth(g.place(row.Agent)+" "+pullRequest(row.Agent)))
			}
		}
	}
	width = min(width, maxRowWidth)
	c.tool = min(c.tool, width/4+1)
	room := width - len("> x ") - c.tool
	// Fixed widths, so that the columns do not move as states change.
	for _, state := range []int{len("needs_input (permission)"), len("needs_input")} {
		if place := room - c.age - state - 2*c.gap; place >= min(c.place, minPlaceWidth+state/3) {
			c.state, c.place = state, min(max(c.place, minPlaceWidth), place)
			return c
		}
	}
	c.gap, c.age = 1, len("23h")
	c.place = max(room-c.age-c.gap, 0)
	return c
}

// slot is a line of the list: a row of a group, its heading, or the gap above it.
type slot struct {
	*group
	index int // in the group's rows, or one of these
}

const (
	blankLine   = -2
	headingLine = -1
)

// render returns the lines that fit. Only those are built, however many agents there are.
func (l *list) render(width, height int, abbreviate func(string) string, now time.Time) []line {
	slots := make([]slot, 0, l.lines()+1)
	rows, selected := 0, 0
	for i := range l.groups {
		g := &l.groups[i]
		for index := blankLine; index < len(g.rows); index++ {
			if index >= 0 && rows+index == l.at {
				selected = len(slots)
			}
			if i > 0 || index != blankLine {
				slots = append(slots, slot{g, index})
			}
		}
		rows += len(g.rows)
	}
	l.top = scroll(l.top, selected, len(slots), height)
	c, lines := l.columns(width), make([]line, max(0, min(height, len(slots)-l.top)))
	for i := range lines {
		switch s, isSelected := slots[l.top+i], l.top+i == selected; {
		case s.index == blankLine:
		case s.index == headingLine, i == 0 && !isSelected: // a heading stays visible as its rows scroll
			lines[i] = s.heading(width, abbreviate)
		default:
			lines[i] = s.row(s.rows[s.index], c, isSelected, now)
		}
	}
	return lines
}

// lines is how many lines it takes to show everything.
func (l *list) lines() int { return len(l.flat) + 2*len(l.groups) - 1 }

func (g group) heading(width int, abbreviate func(string) string) line {
	style, count := bold, " "+strconv.Itoa(len(g.rows))
	if g.urgent {
		style = table.Alert
	}
	return line{{Text: " " + truncateLeft(abbreviate(g.name), width-2-len(count)), Style: style}, {Text: count, Style: table.Faint}}
}

func (g group) row(row *table.Nested, c columns, selected bool, now time.Time) line {
	a, style, ageStyle, nameStyle := row.Agent, table.StateStyle(row.Status), table.Faint, table.Plain
	if a.NeedsPerson() {
		ageStyle = style
	}
	if selected {
		nameStyle = bold
	}
	place, pr := g.place(a), " "+pullRequest(a)
	if textWidth(place+pr) > c.place {
		pr = ""
	}
	if g.urgent && textWidth(place) > c.place {
		place = group{}.place(a)
	}
	place = pad(place, min(textWidth(place), c.place))
	age := table.Age(a.Since, now)
	if len(age) > c.age {
		age = age[:strings.IndexAny(age, "dhm")+1]
	}
	l := line{
		gutter(selected), {Text: mark(a.Status) + " ", Style: style},
		{Text: pad(row.Prefix()+a.Tool, c.tool) + pad("", c.gap), Style: nameStyle},
		{Text: place, Style: nameStyle}, {Text: pad(pr, c.place-textWidth(place)), Style: table.Faint},
		{Text: fmt.Sprintf("%*s", c.age+1, age), Style: ageStyle},
	}
	if c.state > 0 {
		l = append(l, table.Cell{Text: pad("", c.gap) + stateWithin(a.Status, c.state), Style: style})
	}
	return l
}
