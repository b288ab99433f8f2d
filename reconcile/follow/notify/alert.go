// Package notify tells a person when an agent needs them, or when its turn has ended.
//
// The rules pick alerts from the settled transitions. Each target takes them from a queue of its
// own, so one that is slow delays neither a pass nor the other.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// The kinds of alert, as [notify] on names them.
const (
	needsInput = "needs_input"
	completed  = "completed"
	failed     = "failed"
	died       = "died"
)

// The targets of alerts.
const (
	Desktop    = "desktop"
	Tmux       = "tmux"
	OwnCommand = "command"
	Ntfy       = "ntfy"
)

// alert is a transition that is worth a person's attention.
type alert struct {
	agent.Transition
	kind string
	dir  string
	// open ends when the prompt is answered. It never ends for the other kinds.
	open      context.Context
	collision *checkouts.Collision // only for a Conflict
	reminder  bool                 // it repeats an earlier alert
	click     func()
	clickLine string
	// limitedUntil is set where a rate limit is the cause, and contextPercent for ContextFull.
	limitedUntil   time.Time
	contextPercent int
	// These are set for Stuck and Budget.
	stuck   *stuckCause
	costUSD float64
	checks  *failedChecks // only for ChecksFailed
}

// rowAlert makes an alert about how an agent stands, where no transition leads to that.
func rowAlert(kind string, a agent.Agent, snapshot reconcile.Snapshot) alert {
	return alert{kind: kind, dir: a.Dir, open: context.Background(), Transition: agent.Transition{
		Version: 1, Time: agent.Stamp(snapshot.ObservedAt), Host: cmp.Or(a.Host, snapshot.Host), ID: a.ID, Tool: a.Tool, Name: a.Name, Label: a.Label,
		Parent: a.Parent, To: a.State, WaitingFor: a.WaitingFor, LastTurn: a.LastTurn, ExitCode: a.ExitCode, Died: a.Died, Worktree: a.Worktree,
	}}
}

func (a alert) title() string {
	what := "finished"
	switch {
	case a.usageText() != "":
		what = a.usageText()
	case a.progressText() != "":
		what = a.progressText()
	case a.checks != nil:
		what = a.checks.text()
	case a.kind == Conflict:
		what = "conflicts with another agent"
	case a.kind == failed, a.kind == died:
		what = a.kind
	case a.kind == completed:
	case a.WaitingFor == agent.Permission:
		what = "needs permission"
	case a.WaitingFor == agent.Question:
		what = "has a question"
	default:
		what = "needs input"
	}
	if a.reminder {
		what = "still " + what
	}
	if label := a.Agent().Label; label != a.Tool {
		return label + " (" + a.Tool + ") " + what
	}
	return a.Tool + " " + what
}

func (a alert) place() string {
	if a.collision != nil {
		return conflictPlace(a.collision)
	}
	var place string
	if dir := cmp.Or(a.Worktree.RepoDir, a.Worktree.Path, a.dir); dir != "" {
		place = filepath.Base(dir)
	}
	place = cmp.Or(a.Worktree.Repo, place)
	if a.Worktree.Branch != "" {
		place += " (" + a.Worktree.Branch + ")"
	}
	return agent.Printable(place)
}

// notice is one desktop notification, as plain text.
type notice struct {
	title, body string
	// stays is set when it is to be shown until it is withdrawn.
	stays bool
	// click, which may be nil, goes to its first agent.
	click func()
	// clickLine, which may be empty, is a line of shell that does the same.
	clickLine string
}

// maxListed bounds the lines of a notice for several alerts.
const maxListed = 6

// noticeOf takes alerts that are all prompts, all conflicts, all about usage, all stuck, all about checks, or all ends of turns.
func noticeOf(alerts []alert) notice {
	n := notice{alerts[0].title(), alerts[0].place(), alerts[0].kind == needsInput, alerts[0].click, alerts[0].clickLine}
	if len(alerts) == 1 {
		return n
	}
	n.title = fmt.Sprintf("%d turns ended", len(alerts))
	if alerts[0].kind == Conflict {
		n.title = fmt.Sprintf("%d conflicts between agents", len(alerts))
	}
	if alerts[0].kind == Limited || alerts[0].kind == ContextFull || alerts[0].kind == Budget {
		n.title = fmt.Sprintf("%d agents are at or near a limit", len(alerts))
	}
	if alerts[0].kind == Stuck {
		n.title = fmt.Sprintf("%d agents may be stuck", len(alerts))
	}
	if alerts[0].kind == LimitLifted {
		n.title = fmt.Sprintf("%d agents are no longer limited", len(alerts))
	}
	if alerts[0].kind == ChecksFailed {
		n.title = fmt.Sprintf("%d pull requests have failed checks", len(alerts))
	}
	if n.stays {
		n.title = fmt.Sprintf("%d agents need input", len(alerts))
	}
	var lines []string
	for _, a := range alerts[:min(len(alerts), maxListed)] {
		lines = append(lines, strings.TrimSuffix(a.title()+": "+a.place(), ": "))
	}
	if len(alerts) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(alerts)-maxListed))
	}
	n.body = strings.Join(lines, "\n")
	return n
}
