package logs

import (
	"cmp"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/tail"
)

// copilotEvent is a line of events.jsonl.
type copilotEvent struct {
	Type      string    `json:"type"`
	Timestamp tail.Time `json:"timestamp"`
	// Subagent is absent from the main agent's events.
	Subagent tail.Present `json:"agentId"`
	Data     struct {
		RequestID string `json:"requestId"`
	} `json:"data"`
}

// readCopilot finds an interrupt, an error or an answered approval since the model was last called.
func readCopilot(log *tail.Log) reading {
	var found reading
	var last time.Time
	answered := map[string]bool{}
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var event copilotEvent
		if !tail.Decode(text, &event) || event.Type == "" || event.Timestamp.IsZero() {
			continue
		}
		understood = true
		at := event.Timestamp.Time
		switch main := !bool(event.Subagent); {
		case event.Type == "permission.completed":
			answered[event.Data.RequestID] = true
			found = cmp.Or(found, reading{status: working(), since: at, last: at})
		case event.Type == "permission.requested" && !answered[event.Data.RequestID]:
			return reading{} // the hook tells whether a person was asked
		case event.Type == "tool.execution_complete": // of a call that was cut short, after its hook
			last = cmp.Or(last, at)
		case main && event.Type == "abort":
			return reading{status: ended(agent.Interrupted), since: at, last: cmp.Or(last, at)}
		case main && event.Type == "session.error":
			return cmp.Or(found, reading{status: ended(agent.Failed), since: at, last: at})
		case main && (event.Type == "user.message" || event.Type == "assistant.turn_start"):
			return found
		}
	}
	if lines > 0 && !understood {
		return unknownReading("it holds no event with a type and a time, so interrupts are not seen")
	}
	return found
}
