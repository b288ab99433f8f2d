// Package statusline sums up agents in one short line, for a status bar.
package statusline

import (
	"cmp"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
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

// The classes of unseen results. They are also the words of their parts.
const (
	failed   = "failed"
	died     = "died"
	finished = "finished"
)

// limited is the class of the agents that a rate limit has stopped, seen or not.
const limited = "limited"

// Counts returns a part for each kind of unseen result and each state that has agents, the most urgent first.
// Subagents are in their parent's state, and a dialog that the user opened needs no attention: neither is counted.
func Counts(agents []agent.Agent) []Part {
	counts := map[string]int{}
	var firstFree agent.Agent // the limited agent that can go on first
	for _, a := range agents {
		if !counted(a) {
			continue
		}
		kind := class(a)
		counts[kind]++
		if kind == limited && (counts[limited] == 1 || a.LimitedUntil.Before(firstFree.LimitedUntil)) {
			firstFree.LimitedUntil = a.LimitedUntil
		}
	}
	kinds := []Part{{failed, failed, table.Red}, {died, died, table.Red}, {table.Limited(firstFree), limited, table.Red}, {finished, finished, table.Cyan}}
	for _, state := range agent.States() {
		kind := Part{string(state), string(state), table.StateStyle(agent.Status{State: state})}
		if state != agent.NeedsInput {
			kinds = append(kinds, kind)
			continue
		}
		if kind.Text = "need input"; counts[kind.Class] == 1 {
			kind.Text = "needs input"
		}
		kinds = slices.Insert(kinds, 0, kind)
	}
	var parts []Part
	for _, kind := range kinds {
		if n := counts[kind.Class]; n > 0 {
			parts = append(parts, Part{fmt.Sprintf("%d %s", n, kind.Text), kind.Class, kind.Style})
		}
	}
	return parts
}

func class(a agent.Agent) string {
	switch {
	case table.Limited(a) != "":
		return limited
	case !a.Unseen:
		return string(a.State)
	case a.Died:
		return died
	case a.Failed():
		return failed
	}
	return finished
}

func counted(a agent.Agent) bool { return !a.PartOfTurn && a.WaitingFor != agent.Dialog }

// parts adds to the counts who has waited longest, and which source failed.
func parts(snapshot reconcile.Snapshot) []Part {
	all := Counts(snapshot.Rows())
	if i := slices.IndexFunc(snapshot.Agents, func(a agent.Agent) bool { return counted(a) && a.NeedsPerson() }); i >= 0 {
		all[0].Text += " (" + place(snapshot.Agents[i], snapshot.Host) + ")"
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

// place says where an agent is. It names the host unless that is localHost.
func place(a agent.Agent, localHost string) string {
	if a.Host != "" && a.Host != localHost {
		return short(name(a)) + " on " + short(a.Host)
	}
	return short(name(a))
}

// name returns the agent's name or else its worktree's folder, which best tells agents apart.
func name(a agent.Agent) string {
	if dir := a.Folder(); dir != "" && a.Name == "" {
		return filepath.Base(dir)
	}
	return cmp.Or(a.Name, a.Worktree.Branch, a.Worktree.Repo, a.Tool)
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
		if !counted(a) {
			continue
		}
		// An unseen result is counted apart from its state, which a style sheet may still ask for.
		if a.State != agent.Gone && !slices.Contains(module.Class, string(a.State)) {
			module.Class = append(module.Class, string(a.State))
		}
		who := a.Tool + " in "
		if a.Name != "" {
			who = a.Tool + " "
		}
		rows = append(rows, who+place(a, snapshot.Host)+": "+table.AgentState(a))
	}
	if more := len(rows) - tooltipRows; more > 0 {
		rows = append(rows[:tooltipRows], fmt.Sprintf("and %d more", more))
	}
	module.Tooltip = html.EscapeString(strings.Join(rows, "\n"))
	return module
}
