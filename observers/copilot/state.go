// Package copilot holds the code for GitHub Copilot CLI.
package copilot

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

// Log tells what its hooks miss.
func Log() logs.Format { return logs.Format{Read: readState, Find: new(finder).find} }

type finder struct{ prompts tail.Cache[time.Time] }

// find reports a terminal that has had no prompt, and so has run no hook. It holds a file in its session's folder open.
func (f *finder) find(l *logs.Observer, view *reconcile.View, match scan.Match, _ []scan.Match) []agent.Observation {
	table := view.Processes
	if !logs.IsTerminal(table, match) {
		return nil
	}
	var folders []string
	for _, root := range l.RootsOf(table, match) {
		folders = append(folders, filepath.Join(root, "session-state"))
	}
	held := logs.Open(table, match.PID, folders, func(name string) bool { return strings.HasPrefix(name, "inuse.") })
	for _, path := range held {
		prompted, _, err := f.prompts.Read(filepath.Join(filepath.Dir(path), "events.jsonl"), lastPrompt)
		if err != nil && !fileio.Missing(err) || prompted.After(table.StartedAt(match.Info)) {
			return nil
		}
	}
	if len(held) == 0 {
		return nil
	}
	return []agent.Observation{logs.Unprompted(table, match)}
}

// lastPrompt returns when the model was last called or prompted.
func lastPrompt(log *tail.Log) time.Time {
	for text := range log.Backward() {
		var event stateLine
		if lenient.Decode(text, &event) && (event.Type == "user.message" || strings.HasPrefix(event.Type, "assistant.")) {
			return event.Timestamp.Time
		}
	}
	return time.Time{}
}

// stateLine is a line of events.jsonl.
type stateLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
	// Subagent is absent from the main agent's events.
	Subagent lenient.Present `json:"agentId"`
	Data     struct {
		RequestID string `json:"requestId"`
	} `json:"data"`
}

// readState finds an interrupt, an error or an answered approval since the model was last called.
func readState(log *tail.Log) logs.Reading {
	var found logs.Reading
	var last time.Time
	answered := map[string]bool{}
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var event stateLine
		if !lenient.Decode(text, &event) || event.Type == "" || event.Timestamp.IsZero() {
			continue
		}
		understood = true
		at := event.Timestamp.Time
		switch main := !bool(event.Subagent); {
		case event.Type == "permission.completed":
			answered[event.Data.RequestID] = true
			found = cmp.Or(found, logs.Reading{Status: logs.Working(), Since: at, Last: at})
		case event.Type == "permission.requested" && !answered[event.Data.RequestID]:
			return logs.Reading{} // the hook tells whether a person was asked
		case event.Type == "tool.execution_complete": // of a call that was cut short, after its hook
			last = cmp.Or(last, at)
		case main && event.Type == "abort":
			return logs.Reading{Status: logs.Ended(agent.Interrupted), Since: at, Last: cmp.Or(last, at)}
		case main && event.Type == "session.error":
			return cmp.Or(found, logs.Reading{Status: logs.Ended(agent.Failed), Since: at, Last: at})
		case main && (event.Type == "user.message" || event.Type == "assistant.turn_start"):
			return found
		}
	}
	if lines > 0 && !understood {
		return logs.Unknown("it holds no event with a type and a time, so interrupts are not seen")
	}
	return found
}
