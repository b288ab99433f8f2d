package view

import (
	"strconv"
	"time"

	"reconciler/reconcile/agent"
)

// Count is how many agents of a list are in one class.
type Count struct {
	// Class is a state, "limited", or for an unseen result "failed", "died" or "finished".
	Class string `json:"class"`
	N     int    `json:"n"`
	Text  string `json:"text"` // such as "2 need input"
	Sign  string `json:"sign"`
	Tone  Tone   `json:"tone"`
}

// Counted leaves out a subagent whose work its parent's state covers, and a dialog that the user opened.
func Counted(a *agent.Agent) bool { return !a.PartOfTurn && a.WaitingFor != agent.Dialog }

// Counts returns a count for each class that has agents, the most urgent first. An agent counts once.
func Counts(agents []agent.Agent) (counts []Count) {
	numbers := map[string]int{}
	var firstFree time.Time // when the first of the limited agents can go on
	for i := range agents {
		a := &agents[i]
		if !Counted(a) {
			continue
		}
		numbers[classOf(a)]++
		if IsLimited(a) && (firstFree.IsZero() || a.LimitedUntil.Before(firstFree)) {
			firstFree = a.LimitedUntil
		}
	}
	examples := []agent.Agent{
		{Status: agent.Status{State: agent.NeedsInput}},
		{Status: agent.Status{LastTurn: agent.Failed}, Unseen: true},
		{Died: true, Unseen: true},
		{Details: agent.Details{LimitedUntil: firstFree}},
		{Unseen: true},
	}
	for _, state := range agent.States()[1:] {
		examples = append(examples, agent.Agent{Status: agent.Status{State: state}})
	}
	for i := range examples {
		class, b := classOf(&examples[i]), BadgeOf(&examples[i])
		n := numbers[class]
		switch {
		case n == 0:
			continue
		case class == string(agent.NeedsInput) && n == 1:
			b.Text = "needs input"
		case class == string(agent.NeedsInput):
			b.Text = "need input"
		}
		counts = append(counts, Count{class, n, strconv.Itoa(n) + " " + b.Text, b.Sign, b.Tone})
	}
	return counts
}

func classOf(a *agent.Agent) string {
	switch {
	case IsLimited(a):
		return "limited"
	case !a.Unseen:
		return string(a.State)
	case a.Died:
		return "died"
	case a.Failed():
		return "failed"
	}
	return "finished"
}

// Pending is how many agents wait for the user or have an unseen result.
func Pending(agents []agent.Agent) (n int) {
	for i := range agents {
		if Counted(&agents[i]) && groupOf(&agents[i]) != Others {
			n++
		}
	}
	return n
}
