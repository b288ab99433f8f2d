package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// putWinnerFirst moves the candidate that supplies the state to the front, and says why it wins.
func putWinnerFirst(ranked []*candidate) ([]*candidate, string) {
	winner := max(0, slices.IndexFunc(ranked, func(c *candidate) bool { return c.State != agent.Unknown }))
	why := "it is the best source that knows the state"
	if len(ranked) == 1 {
		why = "it is the only source"
	}
	if last := ranked[winner].lastRead; !last.IsZero() {
		isNewer := func(c *candidate) bool { return c.lastRead.IsZero() && c.State != agent.Unknown && c.Since.After(last) }
		if i := slices.IndexFunc(ranked, isNewer); i >= 0 {
			winner, why = i, "a better source cannot be read, and this one has changed since"
		}
	}
	if hook := ranked[winner]; hook.Source.EventDriven {
		if i := slices.IndexFunc(ranked, func(c *candidate) bool { return c.Source.CorrectsEvents && c.UpdatedAt.After(hook.UpdatedAt) }); i >= 0 {
			winner, why = i, "the log records what no hook tells, and is newer than the last hook"
		}
	}
	if dialog := ranked[winner]; dialog.WaitingFor == agent.Dialog {
		// A dialog that was opened during a turn is reported only as the turn ends, just after the hook.
		opened := dialog.Since.Add(-250 * time.Millisecond)
		if i := slices.IndexFunc(ranked, func(c *candidate) bool { return c.endedTurn() && c.Since.After(opened) }); i >= 0 {
			winner, why = i, "the turn ended behind a dialog that the user has left open"
		}
	}
	best := ranked[winner]
	return slices.Insert(slices.Delete(ranked, winner, winner+1), 0, best), why
}

// endedTurn reports whether an event has ended the turn, and no subagent will continue it.
func (c *candidate) endedTurn() bool {
	return c.Source.EventDriven && c.State.AtRest() && c.LastTurn != "" && !c.Turn.Continues
}

func whyOutranked(c, winner *candidate) string {
	switch {
	case c == winner:
		return ""
	case c.State == agent.Unknown && winner.State != agent.Unknown:
		return "it does not know the state, and " + winner.Source.Name + " does"
	case c.Source.Priority < winner.Source.Priority:
		return fmt.Sprintf("%s has the higher priority (%d)", winner.Source.Name, winner.Source.Priority)
	case c.UpdatedAt.Before(winner.UpdatedAt):
		return winner.Source.Name + " was updated later"
	}
	return winner.Source.Name + " ties with it, and comes first by name"
}

// correctSince handles two hooks with the same state, and a change between them that only a log recorded.
func correctSince(since time.Time, winner, other *candidate) time.Time {
	switch {
	case !winner.Source.EventDriven || !other.Source.CorrectsEvents || !other.UpdatedAt.After(since):
		return since
	case other.State != winner.State:
		return winner.UpdatedAt
	case other.Since.After(since):
		return other.Since
	}
	return since
}

// inferAfter is longer than the gap between a prompt hook and the session's own report that it is busy.
const inferAfter = time.Second

// fillStatus takes from another source how the turn ended, or what the agent waits for.
func fillStatus(status *agent.Status, winner, other *candidate, now time.Time) {
	if status.State == agent.NeedsInput && other.State == agent.NeedsInput && !other.UpdatedAt.Before(winner.Turn.NotBefore) {
		status.WaitingFor = cmp.Or(status.WaitingFor, other.WaitingFor)
	}
	if !status.State.AtRest() || status.LastTurn != "" || other.UpdatedAt.Before(winner.Turn.NotBefore) {
		return
	}
	switch {
	case other.State.AtRest():
		status.LastTurn = other.LastTurn
	case winner.Turn.SilentInterrupt && other.Source.EventDriven && other.State != agent.Unknown &&
		now.Sub(other.UpdatedAt) >= inferAfter && now.Sub(winner.Since) >= inferAfter:
		status.LastTurn = agent.Interrupted
	}
}
