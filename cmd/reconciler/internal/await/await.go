// Package await decides when a wait for agents is over. `wait` and the MCP server share it.
package await

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/fleet"
)

// Request says which agents to wait for, and until when.
type Request struct {
	Filter reconcile.Filter
	// Within is a second filter that an agent must pass.
	Within reconcile.Filter
	Goal   Goal
	Any    bool // one agent in the goal is enough
	Next   bool // the state that an agent is found in does not count
	Count  int  // first wait until so many agents have matched
	Caller Caller
	// Failing, which may be nil, is told once of each source that fails.
	Failing func(reconcile.SourceError)
}

// Outcome is why a wait is over.
type Outcome string

// The outcomes.
const (
	Reached   Outcome = "reached"
	Unmatched Outcome = "unmatched"
	Ended     Outcome = "ended"
	TimedOut  Outcome = "timed_out"
)

// Agent is an agent that was waited for. Its state is gone if it has ended.
type Agent struct {
	agent.Agent
	ExitCode *int `json:"exit_code,omitempty"`
}

// Result is how a wait ended.
type Result struct {
	Outcome Outcome
	// Reason explains any outcome but Reached.
	Reason string
	// Agents are those selected; after a successful wait for any, only those that ended it.
	Agents []Agent
	// Last is the latest pass, if there was time for one.
	Last reconcile.Snapshot
}

// Until follows updates until the request is decided. If they end first, the wait has timed out.
// The only error is an id prefix that fits several agents.
func Until(updates iter.Seq[reconcile.Update], request Request) (Result, error) {
	w := &waiter{Request: request, entries: map[agent.Key]*entry{}, reported: map[string]bool{}}
	for update := range updates {
		if update.First {
			if err := errors.Join(w.Filter.CheckIDs(update.Agents), w.Within.CheckIDs(update.Agents)); err != nil {
				return Result{}, err
			}
		}
		w.take(update)
		if result := w.decide(); result.Outcome != "" {
			return result, nil
		}
	}
	return w.timedOut(), nil
}

// decide returns a result with no outcome while the wait goes on.
func (w *waiter) decide() Result {
	selected := w.selected()
	if len(selected) < w.Count {
		return Result{}
	}
	reached, lost := where(selected, w.reached), where(selected, w.lost)
	unknownIDs := slices.DeleteFunc(slices.Clone(w.Filter.IDs), w.hasMatched)
	switch {
	case w.Any && len(reached) > 0:
		return w.result(Reached, reached, "")
	case !w.Any && len(lost) > 0:
		return w.ended(selected, lost[0])
	case len(reached)+len(lost) < len(selected):
		return Result{}
	case (len(selected) == 0 || len(unknownIDs) > 0) && len(w.last.Errors) > 0:
		return Result{} // the source that failed may know the agent
	case w.last.Failed(fleet.Source) && len(w.Filter.IDs) == 0:
		return Result{} // this machine's agents are not all of the fleet's
	case len(lost) > 0:
		return w.ended(selected, lost[0])
	case len(selected) == 0 && w.passedOverCaller:
		return w.result(Unmatched, nil, "no agent matches but the one that is calling, which is never waited for")
	case len(selected) == 0:
		return w.result(Unmatched, nil, "no agent matches")
	case len(unknownIDs) > 0 && w.Count == 0:
		return w.result(Unmatched, selected, "no agent matches "+strings.Join(unknownIDs, ", "))
	}
	return w.result(Reached, selected, "")
}

// reached also wants the state as it is to agree: an agent that has just begun a turn is not idle.
func (w *waiter) reached(e *entry) bool {
	return w.counts(e) && w.Goal.metBy(e.settled, e.worked) && w.Goal.metBy(e.now, e.worked)
}

// lost reports whether an agent has ended in a state that was not asked for. A run that is done
// may still go on to be gone.
func (w *waiter) lost(e *entry) bool {
	over := e.settled.State == agent.Gone || e.settled.State == agent.Done && !slices.Contains(w.Goal, agent.Gone)
	return over && e.now.State == e.settled.State && w.counts(e) && !w.reached(e)
}

func (w *waiter) counts(e *entry) bool { return e.moved || !w.Next }

func where[T any](all []T, is func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !is(one) })
}

func (w *waiter) ended(selected []*entry, e *entry) Result {
	return w.result(Ended, selected, fmt.Sprintf("%s %s is %s, and will not be %s", e.now.Tool, e.now.ID.Short(), e.now.State, w.Goal))
}

func (w *waiter) timedOut() Result {
	selected := w.selected()
	reason := fmt.Sprintf("timed out with %d of %d %s", len(where(selected, w.reached)), len(selected), w.Goal)
	if len(selected) < w.Count {
		reason = fmt.Sprintf("timed out with %d of %d matched", len(selected), w.Count)
	}
	return w.result(TimedOut, selected, reason)
}

func (w *waiter) result(outcome Outcome, entries []*entry, reason string) Result {
	agents := make([]Agent, len(entries))
	for i, e := range entries {
		agents[i] = Agent{e.now, e.exitCode}
	}
	return Result{Outcome: outcome, Reason: reason, Agents: agents, Last: w.last}
}
