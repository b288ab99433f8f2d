package hooks

import (
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
)

const (
	// hooksStartWithin is how far from our hook another one on the same event can start. One that
	// starts later, behind another slow hook, is missed: the row reads idle until the next event.
	hooksStartWithin = 2 * time.Second
	// briefChild is how long a child that starts after our hook must run to count. Agents start short
	// commands of their own after a turn. It is less than the time in which a state settles.
	briefChild = 250 * time.Millisecond
	// maxStopHook bounds the wait for a process that is taken for a hook, and may be none.
	maxStopHook = 10 * time.Minute
)

// noteStop stores how to find the user's own hooks on the event that has just completed a turn. A
// process from before the previous event, such as a server that a tool call started, is none of them.
func noteStop(r, before *records.Record, ownHook int, now time.Time) {
	r.Turn.Stop = records.Stop{After: now.Add(-hooksStartWithin), OwnHook: ownHook}
	if before.UpdatedAt.After(r.Turn.Stop.After) {
		r.Turn.Stop.After = before.UpdatedAt
	}
	if before.State == agent.Working {
		r.Turn.Stop.WorkingSince = before.Since
	}
}

// clearStop is for a tool's word that it is ready for a prompt: whatever still runs holds up no turn.
func clearStop(r *records.Record) records.Outcome {
	r.Turn.Stop = records.Stop{}
	return records.Write
}

// stopHookRuns reports whether the agent still runs a hook that may send it back to work.
func stopHookRuns(view *reconcile.View, entry *records.Entry) bool {
	stop, age := entry.Turn.Stop, view.Now.Sub(entry.UpdatedAt)
	if stop.After.IsZero() || entry.LastTurn != agent.Completed || entry.Closed || age > maxStopHook || entry.StopEnded.Load() {
		return false
	}
	table := view.Processes
	live, err := table.Verify(entry.Process)
	if err != nil {
		return false
	}
	runs := slices.ContainsFunc(scan.Children(table, live.PID, stop.After), func(child process.Info) bool {
		started := table.StartedAt(child)
		isBrief := started.After(entry.UpdatedAt.Add(-scan.StartGrain)) && view.Now.Sub(started) < briefChild
		return table.OwnPID(child.PID) != stop.OwnHook && started.Before(entry.UpdatedAt.Add(hooksStartWithin)) && !isBrief
	})
	if !runs && age > hooksStartWithin+briefChild {
		entry.StopEnded.Store(true)
	}
	return runs
}
