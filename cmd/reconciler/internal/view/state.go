package view

import (
	"cmp"
	"fmt"
	"time"

	"reconciler/reconcile/agent"
)

// Tone is how much a state stands out. A terminal and the page each have a colour for it.
type Tone string

// The tones.
const (
	Waiting  Tone = "waiting"
	Failed   Tone = "failed"
	Finished Tone = "finished"
	Working  Tone = "working"
	Resting  Tone = "rest"
	Quiet    Tone = "quiet"
)

// Badge is how an agent stands, in the words that every view uses.
type Badge struct {
	// Word is one word, such as "permission" or "died".
	Word string `json:"word"`
	// Text is that word with any detail, such as "limited until 17:00".
	Text string `json:"text"`
	// Sign tells the state by shape alone, for a sidebar and a screen with no colour.
	Sign string `json:"sign"`
	Tone Tone   `json:"tone"`
}

func badge(word, sign string, tone Tone) Badge { return Badge{word, word, sign, tone} }

// BadgeOf is the one place that decides how an agent stands.
func BadgeOf(a *agent.Agent) Badge {
	b := currentBadge(a)
	if a.Stale {
		return Badge{"stale", "stale, last seen " + b.Text, "?", Quiet}
	}
	return b
}

func currentBadge(a *agent.Agent) Badge {
	switch {
	case a.Died:
		return badge("died", "✗", Failed)
	case a.NeedsPerson():
		return badge(cmp.Or(string(a.WaitingFor), "waiting"), "▲", Waiting)
	case !a.ContinuesAt.IsZero() && a.State == agent.Idle:
		return Badge{"limited", "limited, continues at " + agent.Clock(a.ContinuesAt, time.Now()), "◷", Failed}
	case IsLimited(a):
		return Badge{"limited", "limited until " + agent.Clock(a.LimitedUntil, time.Now()), "◷", Failed}
	case a.State == agent.NeedsInput:
		return badge("dialog", "△", Resting)
	case a.State == agent.Working:
		return badge("working", "●", Working)
	case a.State == agent.Suspended:
		return badge("suspended", "‖", Quiet)
	case a.LastTurn == agent.Failed && a.ExitCode != nil:
		return Badge{"failed", fmt.Sprintf("failed (exit %d)", *a.ExitCode), "✗", Failed}
	case a.LastTurn == agent.Failed:
		return badge("failed", "✗", Failed)
	case a.LastTurn == agent.Interrupted:
		return badge("interrupted", "○", Resting)
	case a.Unseen:
		return badge("finished", "◆", Finished)
	case a.State == agent.Idle:
		return badge("idle", "○", Resting)
	case a.State == agent.Done, a.State == agent.Gone:
		return badge(string(a.State), "■", Quiet)
	}
	return badge("unknown", "?", Quiet)
}

// PastBadge is for a state in a timeline, which does not record whether a result was seen.
func PastBadge(status agent.Status) Badge {
	return BadgeOf(&agent.Agent{Status: status, Unseen: status.LastTurn == agent.Completed})
}

// IsLimited reports whether a rate limit is what stops an agent. A request matters more.
func IsLimited(a *agent.Agent) bool {
	return !a.LimitedUntil.IsZero() && !a.NeedsPerson() && a.State != agent.Gone
}

// Meaning explains a sign.
type Meaning struct {
	Badge
	Explanation string
}

// Legend explains every sign.
func Legend() []Meaning {
	of := func(a agent.Agent, explanation string) Meaning { return Meaning{BadgeOf(&a), explanation} }
	in := func(state agent.State) agent.Agent { return agent.Agent{Status: agent.Status{State: state}} }
	return []Meaning{
		of(in(agent.NeedsInput), "needs you"),
		of(agent.Agent{Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}}, "in a dialog you opened"),
		of(agent.Agent{Died: true}, "failed or died"),
		of(agent.Agent{Details: agent.Details{LimitedUntil: time.Now()}}, "stopped by a rate limit"),
		of(agent.Agent{Unseen: true}, "finished, and unseen"),
		of(in(agent.Working), "working"),
		of(in(agent.Idle), "idle or interrupted"),
		of(in(agent.Done), "done"),
		of(in(agent.Suspended), "suspended"),
		of(in(agent.Unknown), "unknown or stale"),
	}
}
