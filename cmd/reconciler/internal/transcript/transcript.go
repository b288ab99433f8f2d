// Package transcript lays out a conversation and the results of a search for a terminal, for the commands and for `watch`.
// What an agent wrote is indented, so that it cannot pass for a line of ours.
package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/markdown"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/search"
)

// Line is a row of text that is safe to show.
type Line []table.Cell

func (l Line) width() (width int) {
	for _, cell := range l {
		width += ansi.StringWidth(cell.Text)
	}
	return width
}

const bold table.Style = "1"

func faint(text string) table.Cell { return table.Cell{Text: text, Style: table.Faint} }

// Paint returns lines as a screen takes them.
func Paint(screen table.Screen, lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		for _, cell := range line {
			text.WriteString(screen.Paint(cell.Style, cell.Text))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// Layout draws the messages of one conversation.
type Layout struct {
	// Tool names who replies.
	Tool string
	// Width is 0 for a pipe, which gets each prompt and reply as it was written.
	Width int
}

// Message returns a message's lines. previous is nil for the first.
func (l Layout) Message(m, previous *conversation.Message) (lines []Line) {
	if previous != nil && (!m.IsCall() || !previous.IsCall()) {
		lines = []Line{nil}
	}
	when := ""
	if !m.Time.IsZero() {
		when = m.Time.Local().Format("  2006-01-02 15:04:05")
	}
	heading := table.Cell{Text: l.Tool, Style: bold + ";" + table.Green}
	switch {
	case m.IsCall():
		return append(lines, l.call(m))
	case m.Mark == conversation.Compaction:
		return append(lines, Line{faint("── The conversation was compacted ──")})
	case m.Mark == conversation.Interruption:
		return append(lines, Line{faint("── Interrupted ──")})
	case m.Mark == conversation.Failure:
		heading = table.Cell{Text: "Error", Style: bold + ";" + table.Red}
	case m.Role == conversation.User:
		heading = table.Cell{Text: "You", Style: bold + ";" + table.Cyan}
	}
	margin := table.Cell{Text: "  "}
	lines = append(lines, Line{heading, faint(when)})
	if m.Text == "" {
		return lines
	}
	return append(lines, indent(l.body(m), margin, margin)...)
}

func (l Layout) body(m *conversation.Message) (lines []Line) {
	if l.Width > 0 && m.IsReply() {
		return blocks(markdown.Parse(m.Text), l.Width-2, true)
	}
	text := control.VisibleMessage(strings.Trim(m.Text, "\r\n"))
	if l.Width > 0 {
		return wrap(Line{{Text: text}}, l.Width-2)
	}
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, Line{{Text: line}})
	}
	return lines
}

func (l Layout) call(m *conversation.Message) Line {
	name := table.Cell{Text: view.OneLine(m.Tool)}
	if m.Mark == conversation.Subagent {
		name.Text += " (subagent)"
	}
	if m.Failed {
		name = table.Cell{Text: name.Text + " (failed)", Style: table.Red}
	}
	line := Line{faint("→ "), name}
	if m.Text != "" {
		line = append(line, faint(": "+view.OneLine(m.Text)))
	}
	return truncate(line, l.Width)
}

// truncate cuts a line to a width, unless that is 0.
func truncate(line Line, width int) Line {
	for i := 0; i < len(line) && width > 0; i++ {
		used := ansi.StringWidth(line[i].Text)
		if used > width || used == width && i+1 < len(line) {
			line[i].Text = ansi.Truncate(line[i].Text+" ", width, "…")
			return line[:i+1]
		}
		width -= used
	}
	return line
}

// Found returns a session's heading, and its matching lines with the wanted text marked.
func Found(found *app.Found, wanted string, width int) []Line {
	heading := Line{
		faint(found.ID.Short() + "  "), faint(found.UpdatedAt.Local().Format(time.DateOnly+" 15:04") + "  "),
		{Text: agent.Printable(found.Label), Style: bold}, {Text: strings.TrimRight("  "+found.Tool+"  "+view.Place(&found.Agent), " ")},
	}
	if found.Running {
		heading = append(heading, table.Cell{Text: "  running", Style: table.Green})
	}
	lines := []Line{truncate(heading, width)}
	if found.MoreMatches {
		lines = append(lines, Line{faint("  …")})
	}
	for _, match := range found.Matches {
		who := faint("  " + Speaker(match, found.Tool) + ": ")
		lines = append(lines, truncate(slices.Insert(marked(view.OneLine(match.Text), wanted, width-len(who.Text)), 0, who), width))
	}
	return lines
}

// Speaker names where a match comes from.
func Speaker(match search.Match, tool string) string {
	if match.Role == conversation.User {
		return "You"
	}
	return view.OneLine(cmp.Or(match.Tool, tool))
}

// marked drops as much of a line's start as it takes for the wanted text to be within width.
func marked(text, wanted string, width int) Line {
	start, end := search.Locate(text, view.OneLine(wanted))
	if start < 0 {
		return Line{{Text: text}}
	}
	before := text[:start]
	if width > 0 && ansi.StringWidth(text[:end]) >= width {
		kept := max(width-ansi.StringWidth(text[start:end]), 0) / 2
		before = ansi.TruncateLeft(before, ansi.StringWidth(before)-kept, "…")
	}
	return Line{{Text: before}, {Text: text[start:end], Style: table.Alert}, {Text: text[end:]}}
}
