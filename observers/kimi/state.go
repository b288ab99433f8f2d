// Package kimi holds the code for Kimi Code.
package kimi

import (
	"path/filepath"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Log tells its state, once a hook has named the session.
func Log() logs.Format {
	return logs.Format{Read: readState, TellsAll: func(*catalogue.Tool, []string) bool { return true }, Subagents: subagents, Find: new(Screen).findUnprompted}
}

// stateLine is a line of an agent's wire.jsonl.
type stateLine struct {
	Type   string `json:"type"`
	Millis int64  `json:"time"`
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// readState finds the end of the latest turn, or else its open request.
func readState(log *tail.Log) logs.Reading {
	var r logs.Reading
	resolved := map[string]bool{}
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line stateLine
		if !lenient.Decode(text, &line) || line.Type == "" {
			continue
		}
		understood = true
		at := time.UnixMilli(line.Millis)
		if line.Millis <= 0 || at.Year() > 9000 {
			continue
		}
		if r.Last.IsZero() {
			r.Last = at
		}
		switch line.Type {
		case "turn.ended":
			return logs.Reading{Status: logs.Ended(outcomeOf(line.Reason)), Since: at, Last: at}
		case "turn.prompt":
			// After a kill, a resumed session adds lines to a turn that has no end. The turn's own time tells that apart.
			return logs.Reading{Status: logs.Working(), Since: at, Last: at}
		case "interaction.resolved":
			resolved[line.ID] = true
		case "interaction.request":
			if !resolved[line.ID] {
				on := map[string]agent.WaitingFor{"approval": agent.Permission, "question": agent.Question}[line.Kind]
				return logs.Reading{Status: logs.Waiting(on), Since: at, Last: at}
			}
		case "context.append_loop_event":
			if r.Status != logs.Working() {
				r.Status, r.Last = logs.Working(), at // in case the turn's start is out of reach
			}
		}
	}
	if lines > 0 && !understood {
		return logs.Unknown("it holds no record with a type")
	}
	if !log.Exhausted {
		return logs.Reading{}
	}
	return r
}

func outcomeOf(reason string) agent.LastTurn {
	switch reason {
	case "completed":
		return agent.Completed
	case "cancelled":
		return agent.Interrupted
	}
	return agent.Failed
}

// subagents reads the logs beside the main agent's. A subagent's requests are only in its own.
func subagents(l *logs.Observer, view *reconcile.View, mainLog string, started time.Time) (subagents []logs.Session) {
	agents := filepath.Join(mainLog, "../..")
	view.Watch(agents)
	names, _ := fileio.Names(agents) // the main log has been read, or its failure reported
	for _, name := range names {
		path := filepath.Join(agents, name, filepath.Base(mainLog))
		if path == mainLog {
			continue
		}
		if r := l.Read(view, path, readState).After(started); r.InTurn() {
			view.WatchFile(path)
			subagents = append(subagents, logs.Session{Reading: r, Subagent: true})
		}
	}
	return subagents
}
