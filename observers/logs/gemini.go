package logs

import (
	"bytes"
	"cmp"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

// geminiLine is a message, or an edit of earlier ones. Its content is prose, and has no field: the
// few fixed notices that matter are looked for in the line's bytes.
type geminiLine struct {
	Type      string    `json:"type"`
	Timestamp tail.Time `json:"timestamp"`
}

// resultWithin is how soon after an interrupt the result of the call that it cut short is logged.
const resultWithin = 2 * time.Second

// readGemini finds an interrupt or an API error since the latest prompt, or else that prompt.
func readGemini(log *tail.Log) reading {
	var last, spoke, unclear time.Time
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line geminiLine
		if !tail.Decode(text, &line) {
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
			return reading{status: working(), since: at, last: at}
		case line.Type == "info" && (has(`"Request cancelled."`) || has(`"User cancelled the request."`)):
			if unclear.Sub(at) > resultWithin {
				return reading{}
			}
			return reading{status: ended(agent.Interrupted), since: at, last: cmp.Or(last, at)}
		case line.Type == "error" && has(`"[API Error`):
			if spoke.After(at) || !last.IsZero() {
				return reading{}
			}
			return reading{status: ended(agent.Failed), since: at, last: at}
		}
	}
	if lines > 0 && !understood && !log.Exhausted {
		return unknownReading("it holds no message with a type and a time, so interrupts are not seen")
	}
	return reading{}
}

// correctGemini allows for two things that neither Gemini's hooks nor its log report correctly.
func correctGemini(view *reconcile.View, hook *records.Record, r reading) reading {
	switch {
	// The hook for a turn's end also fires after an API error, and later than the log's line.
	case r.status.LastTurn == agent.Failed && hook.LastTurn == agent.Completed:
		r.last = view.Now
	// An approval leaves no trace until the tool ends, but for the shell that runs the command.
	case hook.WaitingFor == agent.Permission && !r.last.After(hook.UpdatedAt):
		if started, ok := shellSince(view, hook); ok {
			return reading{status: working(), since: started, last: started, problem: r.problem}
		}
	}
	// Gemini opens every log with a message of its own in the user's name.
	if r.status == working() && hook.State != agent.Working {
		return reading{}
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
