package table

import (
	"fmt"
	"strconv"
	"time"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
)

var toneStyles = map[view.Tone]Style{view.Waiting: Alert, view.Failed: Red, view.Finished: Cyan, view.Working: Green, view.Quiet: Faint}

// ToneStyle is how a terminal shows a tone.
func ToneStyle(tone view.Tone) Style { return toneStyles[tone] }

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

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// BriefChanges is a checkout's lines against the base, such as "+40 -3", or else its count of files.
func BriefChanges(added, removed, files int) string {
	switch {
	case added+removed > 0:
		return lineCounts(added, removed)[1:]
	case files > 0:
		return Count(files, "file")
	}
	return ""
}
