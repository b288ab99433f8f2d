package hooks

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// maxSubagents bounds a record whose tool announces subagents and never their end.
const maxSubagents = 200

// apply is the rule from an event to a state. It is the same for every tool.
func apply(r *records.Record, signal catalogue.Signal, p *payload, now time.Time) records.Outcome {
	otherSession := differ(r.SessionID, p.SessionID)
	switch {
	case signal == catalogue.SessionEnd && otherSession:
		return records.Leave // on /clear the new session can start before the old one ends
	case signal == catalogue.SessionEnd && r.Ended != nil && r.State == "" && !differ(r.Ended.SessionID, p.SessionID):
		return records.Leave // some tools send it more than once
	case signal == catalogue.SessionEnd:
		r.SessionID, r.UpdatedAt = cmp.Or(p.SessionID, r.SessionID), now
		// Tools give "other" for a signal, a closed terminal and the end of a headless run.
		r.Quit = p.Reason != "other"
		return records.End
	case r.Ended != nil && belongsToEnded(r.Ended, signal, p, now):
		return applyToEnded(r, signal, p)
	case signal == catalogue.SubagentStart || signal == catalogue.SubagentEnd:
		return applyToSubagent(r, signal, p, now)
	case signal == catalogue.Ready && !r.Turn.Stop.After.IsZero() && !otherSession:
		return clearStop(r)
	case hasNewerEvent(r, now) && (signal != catalogue.TurnFailed || r.LastTurn != agent.Interrupted):
		return records.Leave // except that a failure is more exact than the Ready that it races with
	case otherSession && p.AgentID == "":
		r.Status, r.Turn, r.Usage = agent.Status{}, records.Turn{}, agent.Usage{}
	case otherSession:
		p.SessionID = r.SessionID // a subagent can outlive a /clear, and cannot undo it
	}
	if signal == catalogue.TurnStart && p.AgentID != "" {
		signal = catalogue.ToolStart // a subagent's turn is a step in its parent's
	}
	status, ok := next(r, signal, p)
	if !ok {
		return records.Leave
	}
	remember(r, signal, status, p)
	r.Set(status, now)
	return records.Write
}

// lateEventTime is how long after a session's end one of its hooks may still be running.
const lateEventTime = 5 * time.Second

// belongsToEnded reports whether an event is a late one from a session that has ended. Hooks run
// concurrently, so the end of a turn can be recorded, or even start, after the end of the session.
func belongsToEnded(ended *records.Record, signal catalogue.Signal, p *payload, now time.Time) bool {
	if differ(ended.SessionID, p.SessionID) || now.Sub(ended.UpdatedAt).Abs() > lateEventTime {
		return false
	}
	canStart := []catalogue.Signal{
		catalogue.SessionStart, catalogue.TurnStart, catalogue.ToolStart, catalogue.Waits, catalogue.AsksPermission, catalogue.AsksQuestion,
	}
	return now.Before(ended.UpdatedAt) || !slices.Contains(canStart, signal)
}

// applyToEnded takes from a late event only how the session's last turn ended.
func applyToEnded(r *records.Record, signal catalogue.Signal, p *payload) records.Outcome {
	status, ok := next(r.Ended, signal, p)
	if !ok || status.LastTurn == "" || !r.Ended.InTurn() {
		return records.Leave
	}
	*r = *r.Ended
	r.Status = status
	return records.End
}

// differ reports whether two ids are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// remember stores what the rules need for later events. The record still has its old status.
func remember(r *records.Record, signal catalogue.Signal, status agent.Status, p *payload) {
	turn := &r.Turn
	r.SessionID, r.Note = cmp.Or(p.SessionID, r.SessionID), ""
	// After an error the tool may carry on, so its next tool event is not a late one.
	turn.Announced = (turn.Announced || signal == catalogue.TurnStart) && signal != catalogue.Error
	if p.AgentID == "" { // a subagent can have a worktree and a log of its own
		r.Dir, turn.Transcript = cmp.Or(p.Cwd, r.Dir), cmp.Or(p.Transcript, turn.Transcript)
	}
	turn.Call, turn.Caller, turn.Stop = "", "", records.Stop{}
	turn.Continues = status.State.AtRest() && slices.ContainsFunc(p.BackgroundTasks, func(t task) bool { return t.Type == "subagent" })
	switch {
	case status.State.AtRest():
		turn.Tool = ""
		maps.DeleteFunc(turn.Subagents, func(id string, _ records.Subagent) bool {
			return !slices.ContainsFunc(p.BackgroundTasks, func(t task) bool { return t.ID == id })
		})
	case status.State == agent.NeedsInput:
		turn.Tool, turn.Call, turn.Caller = cmp.Or(p.ToolName, turn.Tool), p.CallID, p.AgentID
	case signal == catalogue.ToolStart:
		turn.Tool = p.ToolName
	default:
		turn.Tool = ""
	}
}

// isOtherCall reports whether an event is known to be about another call than the one that waits.
func isOtherCall(turn records.Turn, p *payload) bool {
	return differ(turn.Tool, p.ToolName) || differ(turn.Call, p.CallID) || turn.Caller != p.AgentID
}

// hasNewerEvent reports whether a hook that started later has already written. Hooks run
// concurrently, but briefly: a record from further in the future means that the clock was set back.
func hasNewerEvent(r *records.Record, now time.Time) bool {
	ahead := r.UpdatedAt.Sub(now)
	return ahead > 0 && ahead < 2*time.Second
}

// next returns the status that a signal leads to, or false if the event changes nothing.
func next(r *records.Record, signal catalogue.Signal, p *payload) (agent.Status, bool) {
	working := agent.Status{State: agent.Working}
	ended := func(how agent.LastTurn) (agent.Status, bool) {
		return agent.Status{State: agent.Idle, LastTurn: how}, p.AgentID == "" // a subagent never ends its parent's turn
	}
	// Where turns are announced, a tool event with no turn open is a late one from the last turn.
	late := r.State.AtRest() && (r.Turn.Announced || p.AgentID != "")
	waiting := r.State == agent.NeedsInput
	switch signal {
	case catalogue.SessionStart: // it also follows a compaction, and some tools send it after the first prompt
		return agent.Status{State: agent.Idle}, r.State == "" && p.Source != "compact"
	case catalogue.TurnStart:
		return working, true
	case catalogue.ToolStart:
		return working, !late && !waiting
	case catalogue.ToolEnd:
		return working, !late && (!waiting || !isOtherCall(r.Turn, p))
	case catalogue.Answered:
		return working, !late && (!waiting || p.AgentID == "" || p.AgentID == r.Turn.Caller)
	case catalogue.Waits:
		return agent.Status{State: agent.NeedsInput}, !waiting
	case catalogue.AsksPermission:
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, true
	case catalogue.AsksQuestion:
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, true
	case catalogue.TurnCompleted:
		return ended(agent.Completed)
	case catalogue.TurnInterrupted:
		return ended(agent.Interrupted)
	case catalogue.TurnFailed, catalogue.Error:
		return ended(agent.Failed)
	case catalogue.Ready:
		if waiting || r.State == agent.Working {
			return ended(agent.Interrupted)
		}
		return agent.Status{State: agent.Idle}, !r.State.AtRest()
	default:
		return agent.Status{}, false
	}
}

// applyToSubagent leaves the parent's state and times alone, so a late event restarts nothing.
func applyToSubagent(r *records.Record, signal catalogue.Signal, p *payload, now time.Time) records.Outcome {
	_, known := r.Turn.Subagents[p.AgentID]
	switch {
	case signal == catalogue.SubagentEnd && known:
		delete(r.Turn.Subagents, p.AgentID)
	case signal == catalogue.SubagentStart && !known && p.AgentID != "" && len(r.Turn.Subagents) < maxSubagents:
		if r.Turn.Subagents == nil {
			r.Turn.Subagents = map[string]records.Subagent{}
		}
		r.Turn.Subagents[p.AgentID] = records.Subagent{StartedAt: now, Dir: p.Cwd}
		r.SessionID = cmp.Or(r.SessionID, p.SessionID)
	default:
		return records.Leave
	}
	return records.Write
}
