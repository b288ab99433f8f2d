package logs

import (
	"cmp"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
)

// droidLine is a line of a transcript. A message's content is prose, and has no field.
type droidLine struct {
	Type      string    `json:"type"`
	Timestamp tail.Time `json:"timestamp"`
	Reason    string    `json:"reason"`
	Message   struct {
		// Visibility is set for notices, such as that a hook ran.
		Visibility string `json:"visibility"`
	} `json:"message"`
}

// readDroid finds how the latest turn ended. That line has no time, and takes the one before it.
func readDroid(log *tail.Log) reading {
	var outcome agent.LastTurn
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line droidLine
		if !tail.Decode(text, &line) || line.Type == "" {
			continue
		}
		understood = true
		switch at := line.Timestamp.Time; {
		case line.Type == "agent_turn_outcome":
			outcome = cmp.Or(outcome, droidOutcome(line.Reason))
		case line.Type != "message" || at.IsZero():
		case outcome != "":
			return reading{status: ended(outcome), since: at, last: at}
		case line.Message.Visibility == "":
			return reading{status: working(), last: at}
		}
	}
	if lines > 0 && !understood {
		return unknownReading("it holds no line with a type, so failures are not seen")
	}
	return reading{}
}

func droidOutcome(reason string) agent.LastTurn {
	switch {
	case reason == "completed":
		return agent.Completed
	case strings.Contains(reason, "cancel"), strings.Contains(reason, "interrupt"):
		return agent.Interrupted
	}
	return agent.Failed
}

// correctDroid allows for the hook for a turn's end, which also fires after an API error.
func correctDroid(view *reconcile.View, hook *records.Record, r reading) reading {
	if r.status.LastTurn == agent.Failed && hook.LastTurn == agent.Completed {
		r.last = view.Now
	}
	if r.status == working() && hook.State == agent.Working {
		r.since = hook.Since
	}
	return r
}
