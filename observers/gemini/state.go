// Package gemini holds the code for Gemini CLI.
package gemini

import (
	"bytes"
	"cmp"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

// Log tells what its hooks miss.
func Log() logs.Format { return logs.Format{Read: readState, Correct: correct} }

// stateLine is a message, or an edit of earlier ones. Its content is prose, and has no field: the
// few fixed notices that matter are looked for in the line's bytes.
type stateLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
}

// resultWithin is how soon after an interrupt the result of the call that it cut short is logged.
const resultWithin = 2 * time.Second

// readState finds an interrupt or an API error since the latest prompt, or else that prompt.
func readState(log *tail.Log) logs.Reading {
	var last, spoke, unclear time.Time
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line stateLine
		if !lenient.Decode(text, &line) {
			continue
		}
		has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
		at := line.Timestamp.Time
		understood = understood || line.Type != "" && !at.IsZero() || has(`"projectHash"`)
		switch {
		case line.Type == "gemini":
			spoke = cmp.Or(spoke, at)
		case line.Type == "user" && has(`"functionResponse":`):
			last = cmp.Or(last, at)
		case line.Type == "user" && has(`"content":[]`): // an outline: a long prompt, or a long result
			last, unclear = cmp.Or(last, at), cmp.Or(unclear, at)
		case line.Type == "user":
			return logs.Reading{Status: logs.Working(), Since: at, Last: at}
		case line.Type == "info" && (has(`"Request cancelled."`) || has(`"User cancelled the request."`)):
			if unclear.Sub(at) > resultWithin {
				return logs.Reading{}
			}
			return logs.Reading{Status: logs.Ended(agent.Interrupted), Since: at, Last: cmp.Or(last, at)}
		case line.Type == "error" && has(`"[API Error`):
			if spoke.After(at) || !last.IsZero() {
				return logs.Reading{}
			}
			return logs.Reading{Status: logs.Ended(agent.Failed), Since: at, Last: at}
		}
	}
	if lines > 0 && !understood && !log.Exhausted {
		return logs.Unknown("it holds no message with a type and a time, so interrupts are not seen")
	}
	return logs.Reading{}
}

// correct allows for two things that neither Gemini's hooks nor its log report correctly.
func correct(view *reconcile.View, hook *records.Record, r logs.Reading) logs.Reading {
	switch {
	// The hook for a turn's end also fires after an API error, and later than the log's line.
	case r.Status.LastTurn == agent.Failed && hook.LastTurn == agent.Completed:
		r.Last = view.Now
	// An approval leaves no trace until the tool ends, but for the shell that runs the command.
	case hook.WaitingFor == agent.Permission && !r.Last.After(hook.UpdatedAt):
		if started, ok := shellSince(view, hook); ok {
			return logs.Reading{Status: logs.Working(), Since: started, Last: started, Problem: r.Problem}
		}
	}
	// Gemini opens every log with a message of its own in the user's name.
	if r.Status == logs.Working() && hook.State != agent.Working {
		return logs.Reading{}
	}
	return r
}

// shellSince finds a shell command that Gemini began after a hook.
func shellSince(view *reconcile.View, hook *records.Record) (time.Time, bool) {
	table := view.Processes
	for _, child := range scan.Children(table, hook.Process.PID, hook.UpdatedAt.Add(scan.StartGrain)) {
		if scan.IsShellCommand(table.Args(child.PID)) {
			return table.StartedAt(child), true
		}
	}
	return time.Time{}, false
}
