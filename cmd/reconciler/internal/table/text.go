package table

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile/agent"
)

// StateText is a state with its detail, such as "idle (completed)".
func StateText(status agent.Status) string {
	if detail := cmp.Or(string(status.WaitingFor), string(status.LastTurn)); detail != "" {
		return string(status.State) + " (" + detail + ")"
	}
	return string(status.State)
}

// AgentState is StateText with how a run ended and the inbox's marks, such as "idle (completed) unseen".
func AgentState(a agent.Agent) string {
	text := StateText(a.Status)
	switch {
	case Limited(a) != "":
		text = Limited(a)
	case a.Died:
		text = string(a.State) + " (died)"
	case a.ExitCode != nil && a.LastTurn == agent.Failed:
		text = fmt.Sprintf("%s (failed, exit %d)", a.State, *a.ExitCode)
	}
	if a.Unseen {
		text += " unseen"
	}
	if a.Muted {
		text += " muted"
	}
	return text
}

// AgentStyle is StateStyle, and also makes unseen results stand out.
func AgentStyle(a agent.Agent) Style {
	switch {
	case a.Died, Limited(a) != "":
		return Red
	case a.Unseen && !a.Failed():
		return Cyan
	}
	return StateStyle(a.Status)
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

// TerminalText is the terminal's label, or else its kind, tty and tmux pane. A question mark shows a guess.
func TerminalText(terminal agent.Terminal) string {
	text := cmp.Or(terminal.Label, strings.TrimSpace(terminal.Kind+" "+terminal.TTY+" "+terminal.Tmux))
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
