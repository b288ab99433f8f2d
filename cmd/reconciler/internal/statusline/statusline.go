// Package statusline sums up agents in one short line, for a status bar.
package statusline

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Part is one count, or the mark of a failed source. Its text is printable.
type Part struct {
	Text  string
	Class string // a state, a kind of unseen result, "unreachable" or "error"
	Style table.Style
}

// separator stands between the parts.
const separator = ", "

// maxNameWidth keeps the line short, in cells.
const maxNameWidth = 24

// parts has the counts, who has waited longest, and which source failed.
func parts(snapshot reconcile.Snapshot) (all []Part) {
	for _, count := range view.Counts(snapshot.Rows()) {
		all = append(all, Part{count.Text, count.Class, table.ToneStyle(count.Tone)})
	}
	if i := slices.IndexFunc(snapshot.Agents, func(a agent.Agent) bool { return view.Counted(&a) && a.NeedsPerson() }); i >= 0 {
		all[0].Text += " (" + label(snapshot.Agents[i], snapshot.Host) + ")"
	}
	if n := len(snapshot.HostsThatAre(reconcile.Unreachable)); n > 0 {
		all = append(all, Part{"! " + table.Count(n, "host") + " unreachable", "unreachable", table.Red})
	}
	switch failures := snapshot.Errors; {
	case len(failures) == 1:
		all = append(all, Part{"! " + short(failures[0].Source) + " failed", "error", table.Red})
	case len(failures) > 1:
		all = append(all, Part{fmt.Sprintf("! %d sources failed", len(failures)), "error", table.Red})
	}
	return all
}

// label is an agent's label, and its host unless that is localHost.
func label(a agent.Agent, localHost string) string {
	text := table.Cut(table.NameColumn.Title, a.Label, maxNameWidth)
	if a.Host != "" && a.Host != localHost {
		text += " on " + short(a.Host)
	}
	return text
}

func short(name string) string { return ansi.Truncate(agent.Printable(name), maxNameWidth, "…") }

// join formats each part with write, and joins the results.
func join(parts []Part, write func(Part) string) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = write(part)
	}
	return strings.Join(texts, separator)
}

// Plain is the line with no markup.
func Plain(snapshot reconcile.Snapshot) string {
	return join(parts(snapshot), func(part Part) string { return part.Text })
}

// Tmux is the line for a #() in a tmux format, which expands what the command prints.
func Tmux(snapshot reconcile.Snapshot) string {
	return join(parts(snapshot), func(part Part) string {
		text := escapeHashes(part.Text)
		// Reversed, since a bar can have any colour, and is green unless set.
		if part.Style == table.Alert {
			return "#[bold,reverse]" + text + "#[nobold,noreverse]"
		}
		return text
	})
}

// escapeHashes repeats each #: tmux halves a run of # when it expands a format, and again when it draws it.
// A run before [ is halved only once, and the last # of any run survives the drawing.
func escapeHashes(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "##") && !strings.HasPrefix(strings.TrimLeft(rest, "#"), "["):
			escaped.WriteString("####")
		case r == '#':
			escaped.WriteString("##")
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// Module is the output of a Waybar custom module with "return-type": "json". Waybar reads the text
// and the tooltip as Pango markup, and hides a module whose text is empty.
type Module struct {
	Text    string   `json:"text"`
	Tooltip string   `json:"tooltip"`
	Class   []string `json:"class"`
}

// tooltipRows keeps the tooltip on the screen.
const tooltipRows = 20

// Waybar is the line with a class for each of its parts, and the agents as its tooltip.
func Waybar(snapshot reconcile.Snapshot) Module {
	module := Module{Text: html.EscapeString(Plain(snapshot)), Class: []string{}}
	for _, part := range parts(snapshot) {
		module.Class = append(module.Class, part.Class)
	}
	var rows []string
	for _, a := range snapshot.Rows() {
		if !view.Counted(&a) {
			continue
		}
		// An unseen result is counted apart from its state, which a style sheet may still ask for.
		if a.State != agent.Gone && !slices.Contains(module.Class, string(a.State)) {
			module.Class = append(module.Class, string(a.State))
		}
		rows = append(rows, label(a, snapshot.Host)+" ("+a.Tool+"): "+new(view.RowOf(&a)).StateWithMarks())
	}
	if more := len(rows) - tooltipRows; more > 0 {
		rows = append(rows[:tooltipRows], fmt.Sprintf("and %d more", more))
	}
	module.Tooltip = html.EscapeString(strings.Join(rows, "\n"))
	return module
}
