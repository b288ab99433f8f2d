// Package droid holds the code for Factory Droid.
package droid

import (
	"cmp"
	"strings"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Log tells what its hooks miss, and all of a headless run.
func Log() logs.Format {
	return logs.Format{Read: readState, Correct: correct, TellsAll: (*catalogue.Tool).IsHeadless}
}

// stateLine is a line of a transcript. A message's content is prose, and has no field.
type stateLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
	Reason    string       `json:"reason"`
	Message   struct {
		// Visibility is set for notices, such as that a hook ran.
		Visibility string `json:"visibility"`
	} `json:"message"`
}

// readState finds how the latest turn ended. That line has no time, and takes the one before it.
func readState(log *tail.Log) logs.Reading {
	var outcome agent.LastTurn
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line stateLine
		if !lenient.Decode(text, &line) || line.Type == "" {
			continue
		}
		understood = true
		switch at := line.Timestamp.Time; {
		case line.Type == "agent_turn_outcome":
			outcome = cmp.Or(outcome, outcomeOf(line.Reason))
		case line.Type != "message" || at.IsZero():
		case outcome != "":
			return logs.Reading{Status: logs.Ended(outcome), Since: at, Last: at}
		case line.Message.Visibility == "":
			return logs.Reading{Status: logs.Working(), Last: at}
		}
	}
	if lines > 0 && !understood {
		return logs.Unknown("it holds no line with a type, so failures are not seen")
	}
	return logs.Reading{}
}

func outcomeOf(reason string) agent.LastTurn {
	switch {
	case reason == "completed":
		return agent.Completed
	case strings.Contains(reason, "cancel"), strings.Contains(reason, "interrupt"):
		return agent.Interrupted
	}
	return agent.Failed
}

// correct allows for the hook for a turn's end, which also fires after an API error.
func correct(view *reconcile.View, hook *records.Record, r logs.Reading) logs.Reading {
	if r.Status.LastTurn == agent.Failed && hook.LastTurn == agent.Completed {
		r.Last = view.Now
	}
	if r.Status == logs.Working() && hook.State == agent.Working {
		r.Since = hook.Since
	}
	return r
}
