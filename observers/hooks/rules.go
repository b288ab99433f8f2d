package hooks

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconciler/observers/records"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// maxSubagents bounds a record whose tool announces subagents and never their end.
const maxSubagents = 200

// apply is the rule from an event to a state. It is the same for every tool.
func apply(r *records.Record, signal catalogue.Signal, p *payload, now time.Time) records.Outcome {
	otherSession := r.SessionID != "" && p.SessionID != "" && r.SessionID != p.SessionID
	switch {
	case signal == catalogue.SessionEnd && otherSession:
		return records.Leave // on /clear the new session can start before the old one ends
	case signal == catalogue.SessionEnd:
		return records.Remove
	case signal == catalogue.SubagentStart || signal == catalogue.SubagentEnd:
		return applyToSubagent(r, signal, p, now)
	case overtaken(r, now):
		return records.Leave
	case otherSession:
		r.Status, r.Turn = agent.Status{}, records.Turn{}
	}
	status, ok := next(r, signal, p)
	if !ok {
		return records.Leave
	}
	r.Set(status, now)
	r.SessionID = cmp.Or(p.SessionID, r.SessionID)
	r.Turn.Announced = r.Turn.Announced || signal == catalogue.TurnStart
	if p.AgentID == "" { // a subagent can have a worktree and a log of its own
		r.Dir, r.Turn.Transcript = cmp.Or(p.Cwd, r.Dir), cmp.Or(p.Transcript, r.Turn.Transcript)
	}
	switch {
	case status.State.AtRest():
		r.Turn.Tool = ""
		maps.DeleteFunc(r.Turn.Subagents, func(id string, _ records.Subagent) bool {
			return !slices.ContainsFunc(p.BackgroundTasks, func(t task) bool { return t.ID == id })
		})
	case signal == catalogue.ToolStart && status.State == agent.Working, status.State == agent.NeedsInput && signal != catalogue.ToolStart:
		r.Turn.Tool = cmp.Or(p.ToolName, r.Turn.Tool)
	}
	return records.Write
}

// overtaken reports whether a hook that started later has already written. Hooks run side by side,
// but for moments only: a record from further in the future means that the clock was set back.
func overtaken(r *records.Record, now time.Time) bool {
	ahead := r.UpdatedAt.Sub(now)
	return ahead > 0 && ahead < 2*time.Second
}

// next returns the status that a signal leads to, or false if the event changes nothing.
func next(r *records.Record, signal catalogue.Signal, p *payload) (agent.Status, bool) {
	working := agent.Status{State: agent.Working}
	ended := func(how agent.LastTurn) (agent.Status, bool) {
		return agent.Status{State: agent.Idle, LastTurn: how}, p.AgentID == "" // a subagent never ends its parent's turn
	}
	// Where turns are announced, a tool event with no turn open is a straggler from the last one.
	late := r.Turn.Announced && r.State.AtRest()
	switch signal {
	case catalogue.SessionStart: // it also follows a compaction, and some tools send it after the first prompt
		return agent.Status{State: agent.Idle}, r.State == "" && p.Source != "compact"
	case catalogue.TurnStart:
		return working, true
	case catalogue.ToolStart, catalogue.ToolEnd:
		// A call that runs beside the one that waits must not clear the wait.
		beside := signal == catalogue.ToolStart || p.ToolName != "" && r.Turn.Tool != "" && p.ToolName != r.Turn.Tool
		return working, !late && (r.State != agent.NeedsInput || !beside)
	case catalogue.Answered:
		return working, !late
	case catalogue.Waits:
		return agent.Status{State: agent.NeedsInput}, true
	case catalogue.AsksPermission:
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}, true
	case catalogue.AsksQuestion:
		return agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, true
	case catalogue.TurnCompleted:
		return ended(agent.Completed)
	case catalogue.TurnInterrupted:
		return ended(agent.Interrupted)
	case catalogue.TurnFailed:
		return ended(agent.Failed)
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
