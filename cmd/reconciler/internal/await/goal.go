package await

import (
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// Goal is the states that end a wait.
type Goal []agent.State

// finished is no state of its own: a turn or a run has ended.
const finished agent.State = "finished"

// Words returns what a goal can be made of.
func Words() Goal { return append(agent.States(), agent.Gone, finished) }

// ParseGoal checks the words. With none, the goal is that the agent is not at work.
func ParseGoal(words []string) (Goal, error) {
	if len(words) == 0 {
		return Goal{agent.Idle, agent.Done, agent.NeedsInput, agent.Gone}, nil
	}
	var goal Goal
	for _, word := range words {
		if !slices.Contains(Words(), agent.State(word)) {
			return nil, fmt.Errorf("%.40q is not one of %s", word, strings.Replace(Words().String(), " or ", ", ", 1))
		}
		goal = append(goal, agent.State(word))
	}
	return goal, nil
}

// String lists the states as alternatives.
func (g Goal) String() string {
	var text strings.Builder
	for i, state := range g {
		if i > 0 && i == len(g)-1 {
			text.WriteString(" or ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(string(state))
	}
	return text.String()
}

// standing is what a goal asks about an agent.
type standing struct {
	agent.Status
	Finished bool
}

func standingOf(a *agent.Agent) standing { return standing{a.Status, a.Finished} }

// metBy takes from the wait's own memory whether the agent has worked, since a tool with no hooks
// may not tell a fresh prompt from the end of a turn.
func (g Goal) metBy(a standing, worked bool) bool {
	if a.State == agent.NeedsInput && !a.NeedsPerson() {
		return a.Finished && slices.Contains(g, finished) // the user has opened a dialog
	}
	isFinished := a.Finished || a.State == agent.Gone || a.State == agent.Idle && worked
	return slices.Contains(g, a.State) || isFinished && slices.Contains(g, finished)
}
