package codex

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// rollout is what a thread's log says of it and of its latest turn.
type rollout struct {
	parent   string
	internal bool // Codex opened it for itself, as for a review
	headless bool // `codex exec` opened it
	// side marks a /side conversation, which is shown beside its parent.
	side bool
	// forkedFrom is the thread whose history it began with, after /fork or /cd.
	forkedFrom string
	dir        string

	status agent.Status
	since  time.Time
	// active is when the latest turn last wrote a line.
	active time.Time
	// pending holds the open turn's tool calls that have no result yet, newest first.
	pending []call
	// unattended says that this turn asks no person for approvals.
	unattended bool
	// planned says that its latest turn ended with a plan, and that nothing has happened since.
	planned bool
	problem string

	usage        agent.Usage
	limitedUntil time.Time
}

type call struct {
	name string
	at   time.Time
	// escalated says that it asks to leave the sandbox, which takes an approval.
	escalated bool
}

// line is any line of a rollout. Messages, commands and their output have no field.
type line struct {
	Timestamp lenient.Time `json:"timestamp"`
	Type      string       `json:"type"`
	Payload   struct {
		Type   string `json:"type"`
		Role   string `json:"role"`
		Name   string `json:"name"`
		CallID string `json:"call_id"`
		Item   struct {
			ID   string `json:"id"`
			Type string `json:"type"`
		} `json:"item"`
		Error lenient.Present `json:"error"`
		Reply lenient.Present `json:"last_agent_message"`

		Cwd        string `json:"cwd"`
		Model      string `json:"model"`
		Policy     string `json:"approval_policy"`
		Reviewer   string `json:"approvals_reviewer"`
		Parent     string `json:"parent_thread_id"`
		Fork       string `json:"forked_from_id"`
		Origin     string `json:"thread_source"`
		Originator string `json:"originator"`
		Source     struct {
			Subagent lenient.Present `json:"subagent"`
			Internal lenient.Present `json:"internal"`
		} `json:"source"`
	} `json:"payload"`
}

func readRollout(log *tail.Log) rollout {
	w := walk{answered: map[string]bool{}}
	for text := range log.Backward() {
		// Once the state is known only the turn's folder and plan are wanted, so little is worth decoding.
		if w.status.State.AtRest() && !w.noReply && !w.compacted && !mayNameFolderOrPlan(text) {
			continue
		}
		if w.take(text) {
			break
		}
	}
	w.conclude(log.Exhausted)
	w.readUsage(log)

	var first line
	if lenient.Decode(log.First(), &first) && first.Type == "session_meta" {
		meta := first.Payload
		w.parent, w.dir = meta.Parent, cmp.Or(w.dir, meta.Cwd)
		w.headless = meta.Originator == "codex_exec"
		w.internal = bool(meta.Source.Subagent || meta.Source.Internal)
		w.forkedFrom, w.side = meta.Fork, meta.Origin == "tui_side_chat"
		if w.side {
			w.parent = meta.Fork
		}
	} else if w.lines > 0 {
		w.problem = cmp.Or(w.problem, "its first line is no session_meta")
	}
	return w.rollout
}

func mayNameFolderOrPlan(text []byte) bool {
	head := text[:min(len(text), 384)]
	return bytes.Contains(head, []byte(`"turn_context"`)) || bytes.Contains(head, []byte(`"Plan"`)) || bytes.Contains(head, []byte(`"task_started"`))
}

// walk reads a rollout backwards.
type walk struct {
	rollout
	lines    int
	answered map[string]bool
	// turnRan says that there is a line that only a running turn writes.
	turnRan bool
	// noReply says that the line last read completed a turn with no reply.
	noReply bool
	// compacted says that the newest turn was a /compact, and that the end of the one before is sought.
	compacted bool
	// planStale says that a plan found from here on was followed by another turn or by a change of settings.
	planStale bool
	// unknownType is the newest line that may have started or ended a turn with a type that we do not know.
	unknownType string
}

// take reads one line, and reports whether the walk is over.
func (w *walk) take(text []byte) bool {
	w.lines++
	var l line
	if !lenient.Decode(text, &l) || l.Type == "" {
		w.noteUnknownLine("a line is not a JSON object with a type")
		return false
	}
	p, at := l.Payload, l.Timestamp.Time
	// /compact is written as a turn that ends with the compaction, but it is not the user's turn.
	if w.noReply && p.Item.Type == "ContextCompaction" {
		w.status.LastTurn, w.compacted = "", true
	}
	w.noReply = false
	w.planned = w.planned || p.Item.Type == "Plan" && !w.planStale
	w.planStale = w.planStale || p.Type == "task_started" || p.Type == "thread_settings_applied" && w.status.State == ""
	switch {
	case l.Type == "turn_context":
		w.dir, w.usage.Model = cmp.Or(w.dir, p.Cwd), cmp.Or(w.usage.Model, p.Model)
		w.unattended = p.Policy == "never" || p.Reviewer != "" && p.Reviewer != "user"
		return w.status.State.AtRest() && !w.compacted
	case w.compacted && l.Type == "event_msg" && slices.Contains([]string{"task_complete", "turn_complete", "turn_aborted"}, p.Type):
		w.compacted = false
		return w.takeEvent(&l)
	case w.status.State.AtRest():
	case l.Type == "event_msg":
		return w.takeEvent(&l)
	case l.Type == "response_item":
		w.active = cmp.Or(w.active, at)
		w.turnRan = w.turnRan || p.Role == "" || p.Role == "assistant"
		switch p.Type {
		case "function_call_output", "custom_tool_call_output":
			w.answered[p.CallID] = true
		case "function_call", "custom_tool_call":
			if !w.answered[p.CallID] {
				w.pending = append(w.pending, call{p.Name, at, bytes.Contains(text, []byte(`\"require_escalated\"`))})
			}
		}
	case l.Type != "session_meta" && l.Type != "world_state" && l.Type != "compacted":
		w.unknownType = cmp.Or(w.unknownType, fmt.Sprintf("a line of type %.40q was not understood", l.Type))
	}
	return false
}

func (w *walk) takeEvent(l *line) (over bool) {
	p, at := l.Payload, l.Timestamp.Time
	end := func(how agent.LastTurn) {
		w.status, w.since, w.active, w.pending = agent.Status{State: agent.Idle, LastTurn: how}, at, at, nil
	}
	switch p.Type {
	case "task_started", "turn_started":
		w.status.State, w.since, w.active = agent.Working, at, cmp.Or(w.active, at)
		return true
	case "task_complete", "turn_complete":
		end(agent.Completed)
		if p.Error {
			end(agent.Failed)
		}
		w.noReply = !bool(p.Reply || p.Error)
	case "turn_aborted":
		end(agent.Interrupted)
	case "item_completed":
		w.answered[p.Item.ID] = true
	default:
		if isAboutTurn(p.Type) {
			w.noteUnknownLine(fmt.Sprintf("the event %.40q was not understood", p.Type))
		}
	}
	return false
}

func isAboutTurn(event string) bool {
	return strings.HasPrefix(event, "task_") || strings.HasPrefix(event, "turn_") && event != "turn_diff" || event == ""
}

// noteUnknownLine notes a line that could have ended the turn, unless a later line shows that the turn went on.
func (w *walk) noteUnknownLine(problem string) {
	if !w.turnRan && w.status.State == "" {
		w.problem = cmp.Or(w.problem, problem)
	}
}

// conclude decides the state once the walk is over.
func (w *walk) conclude(exhausted bool) {
	switch {
	case w.problem != "":
		w.status = agent.Status{State: agent.Unknown}
	case w.status.State != "":
	case w.turnRan && exhausted: // the turn began before the part that was read, and nothing since has ended it
		w.status.State = agent.Working
	case exhausted:
		w.status.State, w.problem = agent.Unknown, "nothing near its end tells of a turn"
	case w.turnRan || w.unknownType != "":
		w.status.State, w.problem = agent.Unknown, cmp.Or(w.unknownType, "no event says that its turn started")
	default:
		w.status.State = agent.Idle
	}
	if w.status.State != agent.Working {
		w.pending = nil
	}
	w.planned = w.planned && w.status.LastTurn == agent.Completed
	if i := slices.IndexFunc(w.pending, func(c call) bool { return c.name == "request_user_input" }); i >= 0 {
		w.status, w.since = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, w.pending[i].at
	}
}
