package table

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Agents is the table of `who`.
func (s Screen) Agents(agents []agent.Agent, now time.Time, long bool) string {
	rows := [][]Cell{Header("ID", "HOST", "TOOL", "STATE", "FOR", "REPO", "BRANCH", "PR", "CHANGES", "WORKTREE", "TERMINAL", "PID", "SOURCE")}
	for _, nested := range Nest(agents) {
		a := nested.Agent
		var pid, source string
		if long {
			pid, source = number("", a.PID), a.Source
		}
		row := Row(Plain, a.ID.Short(), a.Host, nested.Prefix()+a.Tool, StateText(a.Status), Age(a.Since, now),
			a.Worktree.Repo, a.Worktree.Branch, number("#", a.PR), Changes(a.Worktree), s.folder(a), TerminalText(a.Terminal), pid, source)
		row[0].Style, row[3].Style = Faint, StateStyle(a.Status)
		if a.NeedsPerson() {
			row[4].Style = Alert
		}
		rows = append(rows, row)
	}
	return s.Grid(rows, []Concession{
		{"WORKTREE", 24}, {"BRANCH", 28}, {"REPO", 24}, {"SOURCE", 0}, {"WORKTREE", 14}, {"PID", 0}, {"PR", 0},
		{"WORKTREE", leastFolder(agents)}, {"BRANCH", 14}, {"REPO", 12}, {"TERMINAL", 0}, {"HOST", 8},
		{"STATE", len(agent.NeedsInput)}, {"ID", 0}, {"REPO", 0},
	})
}

// leastFolder lets the folder go only if every row has a repository to be known by.
func leastFolder(agents []agent.Agent) int {
	for _, a := range agents {
		if a.Worktree.Repo == "" {
			return 10
		}
	}
	return 0
}

func (s Screen) folder(a agent.Agent) string { return s.Path(cmp.Or(a.Worktree.Path, a.Dir)) }

func number(prefix string, n int) string {
	if n == 0 {
		return ""
	}
	return prefix + strconv.Itoa(n)
}

// Nested is an agent at its depth under its parents.
type Nested struct {
	agent.Agent
	Depth int
}

// Prefix returns what goes before a subagent's name.
func (n Nested) Prefix() string {
	if n.Depth == 0 {
		return ""
	}
	return strings.Repeat(" ", min(n.Depth, 4)-1) + "└ "
}

// Nest puts subagents under their parents, keeping the order otherwise. A family stands where its
// most urgent member would.
func Nest(agents []agent.Agent) []Nested {
	// By index, and only for families: a fleet has tens of thousands of rows, and they are large.
	children, parents := map[agent.Key][]int{}, map[int]int{}
	for i := range agents {
		if a := &agents[i]; a.Parent != "" {
			key := agent.Key{Host: a.Host, ID: a.Parent}
			children[key] = append(children[key], i)
		}
	}
	for i := range agents {
		for _, child := range children[agents[i].Key()] {
			parents[child] = i
		}
	}
	nested, placed := make([]Nested, 0, len(agents)), make([]bool, len(agents))
	var place func(i, depth int)
	place = func(i, depth int) {
		if placed[i] {
			return
		}
		placed[i], nested = true, append(nested, Nested{agents[i], depth})
		for _, child := range children[agents[i].Key()] {
			place(child, depth+1)
		}
	}
	for top := range agents {
		for range min(len(agents), 64) { // bounded, because another host's rows could make a cycle
			parent, listed := parents[top]
			if !listed {
				break
			}
			top = parent
		}
		place(top, 0)
	}
	return nested
}

// StateText is a state with its detail, such as "idle (completed)".
func StateText(status agent.Status) string {
	if detail := cmp.Or(string(status.WaitingFor), string(status.LastTurn)); detail != "" {
		return string(status.State) + " (" + detail + ")"
	}
	return string(status.State)
}

// StateStyle makes the agents that need a person stand out.
func StateStyle(status agent.Status) Style {
	switch {
	case status.NeedsPerson():
		return Alert
	case status.LastTurn == agent.Failed:
		return Red
	case status.State == agent.Working:
		return Green
	case status.State == agent.Unknown, status.State == agent.Suspended, status.State == agent.Done:
		return Faint
	}
	return Plain
}

// Age is the time since a moment, or "" if that moment is not known.
func Age(since, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	return Span(now.Sub(since))
}

// Span is a length of time in at most two units.
func Span(d time.Duration) string {
	switch seconds := int(max(d, 0).Seconds()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm", seconds/60)
	case d < 24*time.Hour:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	default:
		return fmt.Sprintf("%dd%dh", seconds/86400, seconds/3600%24)
	}
}

// Changes is what git said about a worktree, or "" if it was not asked or did not answer.
func Changes(tree agent.Worktree) string {
	if tree.Uncommitted == nil {
		return ""
	}
	text := "clean"
	if *tree.Uncommitted > 0 {
		text = Count(*tree.Uncommitted, "file")
	}
	if tree.Ahead != nil && tree.Behind != nil {
		text += number(" ↑", *tree.Ahead) + number(" ↓", *tree.Behind)
	}
	return text
}

// TerminalText names the tty and the tmux pane. A question mark shows a guess.
func TerminalText(terminal agent.Terminal) string {
	text := strings.TrimSpace(terminal.TTY + " " + terminal.Tmux)
	if terminal.Guessed {
		text += "?"
	}
	return text
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// NoAgents says that there are none, where we looked, and what to try.
func (s Screen) NoAgents(places []string) string {
	text := "No agents are running.\n\nLooked at:\n"
	for _, place := range places {
		text += "  " + agent.Printable(place) + "\n"
	}
	return text + "\nStart one (claude, codex, opencode, ...) and ask again, or run `reconciler doctor`.\n"
}

// Footer says what the list lacks, or nothing if it lacks nothing.
func (s Screen) Footer(snapshot reconcile.Snapshot) string {
	var parts []string
	style := Faint
	if snapshot.Dropped > 0 {
		parts = append(parts, strconv.Itoa(snapshot.Dropped)+" dropped")
	}
	if len(snapshot.Errors) > 0 {
		var names []string
		for _, failure := range snapshot.Errors {
			names = append(names, agent.Printable(failure.Source))
		}
		style, parts = Red, append(parts, Count(len(names), "source")+" failed ("+strings.Join(names, ", ")+")")
	}
	if len(parts) == 0 {
		return ""
	}
	return "\n" + s.Paint(style, strings.Join(parts, ", ")+": `reconciler doctor` says why.") + "\n"
}
