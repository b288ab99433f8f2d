package logs

import (
	"path/filepath"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/tail"
)

// kimiLine is a line of an agent's wire.jsonl.
type kimiLine struct {
	Type   string `json:"type"`
	Millis int64  `json:"time"`
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// readKimi finds the end of the latest turn, or else its open request.
func readKimi(log *tail.Log) reading {
	var r reading
	resolved := map[string]bool{}
	lines, understood := 0, false
	for text := range log.Backward() {
		lines++
		var line kimiLine
		if !tail.Decode(text, &line) || line.Type == "" {
			continue
		}
		understood = true
		at := time.UnixMilli(line.Millis)
		if line.Millis <= 0 || at.Year() > 9000 {
			continue
		}
		if r.last.IsZero() {
			r.last = at
		}
		switch line.Type {
		case "turn.ended":
			return reading{status: ended(kimiOutcome(line.Reason)), since: at, last: at}
		case "turn.prompt":
			// After a kill, a resumed session adds lines to a turn that has no end. The turn's own time tells that apart.
			return reading{status: working(), since: at, last: at}
		case "interaction.resolved":
			resolved[line.ID] = true
		case "interaction.request":
			if !resolved[line.ID] {
				on := map[string]agent.WaitingFor{"approval": agent.Permission, "question": agent.Question}[line.Kind]
				return reading{status: waiting(on), since: at, last: at}
			}
		case "context.append_loop_event":
			if r.status != working() {
				r.status, r.last = working(), at // in case the turn's start is out of reach
			}
		}
	}
	if lines > 0 && !understood {
		return unknownReading("it holds no record with a type")
	}
	if !log.Exhausted {
		return reading{}
	}
	return r
}

func kimiOutcome(reason string) agent.LastTurn {
	switch reason {
	case "completed":
		return agent.Completed
	case "cancelled":
		return agent.Interrupted
	}
	return agent.Failed
}

// kimiSubagents reads the logs beside the main agent's. A subagent's requests are only in its own.
func (l *Observer) kimiSubagents(view *reconcile.View, mainLog string, started time.Time) (subagents []session) {
	agents := filepath.Join(mainLog, "../..")
	view.Watch(agents)
	names, _ := fileio.Names(agents) // the main log has been read, or its failure reported
	for _, name := range names {
		path := filepath.Join(agents, name, filepath.Base(mainLog))
		if path == mainLog {
			continue
		}
		if r := l.read(view, path, readKimi).after(started); r.inTurn() {
			view.WatchFile(path)
			subagents = append(subagents, session{reading: r, subagent: true})
		}
	}
	return subagents
}
