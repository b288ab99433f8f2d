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
	// Exited also selects agents that ended before the wait saw them, so that none goes unchecked.
	Exited bool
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

// Result is how a wait ended.
type Result struct {
	Outcome Outcome
	// Reason explains any outcome but Reached.
	Reason string
	// Agents are those selected, with the state gone if they have ended; after a successful wait for any, only those that ended it.
	Agents []agent.Agent
	// Last is the latest pass with the agents of every host, if there was time for one.
	Last reconcile.Snapshot
}

// Until follows updates until the request is decided. If they end first, the wait has timed out.
// The only error is an id prefix or a name that fits several agents, or a name that fits none.
func Until(updates iter.Seq[reconcile.Update], request Request) (Result, error) {
	w := newWaiter(request)
	for update := range updates {
		within := w.Within.Select(update.Agents)
		if err := w.checkIDs(update, within); err != nil {
			return Result{}, err
		}
		w.take(update, w.Filter.Select(within))
		if result := w.decide(); result.Outcome != "" {
			return result, nil
		}
	}
	return w.timedOut(), nil
}

func (w *waiter) checkIDs(update reconcile.Update, within []agent.Agent) error {
	if update.First && len(w.Filter.IDs)+len(w.Within.IDs) > 0 {
		if err := errors.Join(w.Filter.CheckAmbiguity(within), w.Within.CheckAmbiguity(update.Agents)); err != nil {
			return err
		}
	}
	// With a count, or a source that cannot be read, an agent of that name may yet appear.
	if len(w.Filter.IDs) > 0 && len(w.matchedIDs) == 0 && w.Count == 0 && !update.Rewriting && !update.SourceFailed() {
		return w.Filter.CheckNames(slices.Concat(update.Agents, update.HowEnded))
	}
	return nil
}

// decide returns a result with no outcome while the wait goes on.
func (w *waiter) decide() Result {
	selected := w.selected()
	reached, missed := where(selected, w.reached), where(selected, w.missed)
	if len(selected) < w.Count {
		return Result{}
	}
	unknownIDs := slices.DeleteFunc(slices.Clone(w.Filter.IDs), w.hasMatched)
	switch {
	case w.Any && len(reached) > 0:
		return w.result(Reached, reached, "")
	case !w.Any && len(missed) > 0:
		return w.ended(slices.MinFunc(missed, byUrgency))
	case len(reached)+len(missed) < len(selected):
		return Result{}
	case w.last.Rewriting && (len(w.Filter.IDs) == 0 || len(unknownIDs) > 0):
		return Result{} // a file that is being rewritten may hold another agent that matches
	case (len(selected) == 0 || len(unknownIDs) > 0) && w.last.SourceFailed():
		return Result{} // the source that failed may know the agent
	case w.last.Failed(agent.Fleet.Name) && len(w.Filter.IDs) == 0:
		return Result{} // this machine's agents are not all of the fleet's
	case len(missed) > 0:
		return w.ended(slices.MinFunc(missed, byUrgency))
	case len(selected) == 0 && w.skippedCaller:
		return w.result(Unmatched, nil, "no agent matches but the one that is calling, which is never waited for")
	case len(selected) == 0 && len(w.Filter.IDs) > 0 && len(w.Filter.Select(w.Within.Select(w.last.Ended))) > 0:
		return w.result(Unmatched, nil, "no agent matches but one that had ended before the wait began")
	case len(selected) == 0:
		return w.result(Unmatched, nil, "no agent matches")
	case len(unknownIDs) > 0 && w.Count == 0:
		return w.result(Unmatched, selected, "no agent matches "+strings.Join(unknownIDs, ", "))
	}
	return w.result(Reached, selected, "")
}

// reached needs the current state to agree with the settled one, and to be known: an agent that has
// just begun a turn is not idle.
func (w *waiter) reached(e *entry) bool {
	return w.counts(e) && !e.left && !e.current.Stale && w.Goal.metBy(e.settled, e.worked) && w.Goal.metBy(standingOf(e.current), e.worked)
}

// missed reports whether an agent has missed the goal, by ending in a state that was not asked for. A run that is done
// may still go on to be gone.
func (w *waiter) missed(e *entry) bool {
	over := e.settled.State == agent.Gone || e.settled.State == agent.Done && !slices.Contains(w.Goal, agent.Gone)
	return over && e.current.State == e.settled.State && w.counts(e) && !w.reached(e)
}

func (w *waiter) counts(e *entry) bool { return e.changed || !w.Next }

func where[T any](all []T, is func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !is(one) })
}

func (w *waiter) ended(e *entry) Result {
	if e.left {
		return w.result(Ended, w.selected(), called(e.current)+" still runs, in a folder that [allow] excludes")
	}
	return w.result(Ended, w.selected(), fmt.Sprintf("%s is %s, and will not be %s", called(e.current), e.current.State, w.Goal))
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
	agents := make([]agent.Agent, len(entries))
	for i, e := range slices.SortedFunc(slices.Values(entries), byUrgency) {
		agents[i] = *e.current
	}
	return Result{Outcome: outcome, Reason: reason, Agents: agents, Last: w.last}
}
