package logs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// observePool finds the trajectory of a session that no hook reported. No record holds a pid, so it
// goes by the files that the process or its server has open, and else by its folder.
func (l *Observer) observePool(view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation {
	table := view.Processes
	if match.Role != catalogue.Session || !table.Mine(match.PID) || scan.Launcher(table, match).PID != match.PID {
		return nil
	}
	dir, started := table.Dir(match.PID), table.StartedAt(match.Info)
	var logs, folders []string
	for _, folder := range match.Tool.Log.Dirs {
		folders = append(folders, l.Expand(folder))
	}
	alone := true
	for _, other := range all {
		switch {
		case other.Tool != match.Tool:
		case other.PID == match.PID || other.Parent == match.PID:
			logs = append(logs, openLogs(table, other.PID, folders, isTrajectory)...)
		case other.Role == catalogue.Session && table.Dir(other.PID) == dir:
			alone = false
		}
	}
	isOpen := len(logs) > 0
	for _, folder := range folders {
		if !isOpen && alone {
			logs = append(logs, recent(folder, "")...)
		}
	}
	for _, path := range candidates(logs, isOpen, started) {
		if !isTrajectory(filepath.Base(path)) || !isOpen && !sameFolder(l.read(view, path, readPool).dir, dir) {
			continue
		}
		r := l.follow(view, path, readPool).after(started)
		return []agent.Observation{r.complete(agent.Observation{Tool: match.Tool.Name, Process: process.Identity(match.Info), Details: agent.Details{Dir: dir}})}
	}
	return nil
}

func isTrajectory(name string) bool {
	return strings.HasPrefix(name, "trajectory-") && strings.HasSuffix(name, ".ndjson")
}

func sameFolder(logged, resolved string) bool {
	if logged != resolved && filepath.IsAbs(logged) {
		logged, _ = filepath.EvalSymlinks(logged)
	}
	return logged != "" && logged == resolved
}

// poolRecord is a line of a trajectory. Its body is under its type's name.
type poolRecord struct {
	Type      string    `json:"type"`
	Timestamp tail.Time `json:"timestamp"`
	Start     struct {
		Dirs []string `json:"working_directories"`
	} `json:"session_start"`
	Call struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	} `json:"tool_call_parsed"`
	Result struct {
		ID string `json:"id"`
	} `json:"tool_call_result"`
	Exit struct {
		Reason string `json:"reason"`
	} `json:"session_exit"`
}

const (
	// approvedWithin is how soon a call that is allowed automatically has its approval.
	approvedWithin = time.Second
	// calledWithin is how soon a tool call follows the message of its step.
	calledWithin = 5 * time.Second
)

func readPool(log *tail.Log) reading {
	w := poolWalk{answered: map[string]bool{}}
	for text := range log.Backward() {
		var record poolRecord
		if !tail.Decode(text, &record) || record.Type == "" {
			w.noteUnknown("a line is not a JSON object with a type")
		} else if w.take(&record) {
			break
		}
	}
	switch {
	case w.unknownLine != "" && !w.status.State.AtRest() && w.tentative.State != agent.Idle:
		w.reading = unknownReading(w.unknownLine)
	case w.status.State != "":
	case log.Exhausted:
		w.reading = unknownReading("nothing near its end tells of a turn")
	default:
		w.status.State = agent.Idle
	}
	var first poolRecord
	if tail.Decode(log.First(), &first) && len(first.Start.Dirs) > 0 {
		w.dir = first.Start.Dirs[0]
	}
	return w.reading
}

// poolWalk reads a trajectory backwards.
type poolWalk struct {
	reading
	answered map[string]bool
	// unknownLine is the newest line that was not understood, and may have ended the turn.
	unknownLine string
}

func (w *poolWalk) noteUnknown(problem string) {
	if w.status.State == "" {
		w.unknownLine = cmp.Or(w.unknownLine, problem)
	}
}

// take reads one record, and reports whether the walk is over.
func (w *poolWalk) take(record *poolRecord) bool {
	kind, at := record.Type, record.Timestamp.Time
	family, _, _ := strings.Cut(kind, ".")
	inTurn := slices.Contains([]string{"tool_call", "thought", "assistant_message"}, family) || strings.HasPrefix(kind, "session.input")
	switch {
	case w.status.State.AtRest(): // an exit, which an error just before it explains
		if kind == "session.error" && w.status.LastTurn == agent.Completed {
			w.status = ended(agent.Failed)
		}
		return true
	case w.status.State != "":
	case kind == "session.start":
		return true
	case kind == "session.error":
		w.status, w.since, w.last = ended(agent.Failed), at, at
		return true
	case kind == "session.exit":
		if w.status, w.since, w.last = ended(agent.Completed), at, at; strings.Contains(record.Exit.Reason, "cancel") {
			w.status = ended(agent.Interrupted)
		}
		return false
	case !inTurn:
		w.noteUnknown(fmt.Sprintf("a record of type %.40q was not understood", kind))
		return false
	case kind == "tool_call.inference.end": // only a count of tokens, in no fixed place
		return false
	default:
		w.status, w.last = working(), at
		w.expect(kind)
	}
	switch kind {
	case "tool_call.result":
		w.answered[record.Result.ID] = true
	case "tool_call.parsed":
		if record.Call.Name == "question" && !w.answered[record.Call.ID] {
			w.status, w.since, w.tentative = waiting(agent.Question), at, agent.Status{}
			return true
		}
	case "session.input":
		w.since = at
		return true
	}
	return kind == "session.exit" || kind == "session.start"
}

// expect notes what it will mean if the newest record is followed by silence.
func (w *poolWalk) expect(kind string) {
	switch kind {
	case "tool_call.approval.request":
		w.tentative, w.quietFor = waiting(agent.Permission), approvedWithin
	case "assistant_message.end":
		w.tentative, w.quietFor = ended(agent.Completed), calledWithin
	}
}

// correctPool fits a reading to a session that has hooks.
func correctPool(view *reconcile.View, hook *records.Record, r reading) reading {
	switch {
	// The request and the tool's hook come in no known order.
	case r.status.State == agent.NeedsInput && !hook.State.AtRest():
		r.last = view.Now
	// The hook for a turn's end does not say how it ended.
	case hook.LastTurn == agent.Completed && (r.status.LastTurn == agent.Failed || r.status.LastTurn == agent.Interrupted):
		r.last = view.Now
	case r.status == r.tentative: // the hook for a turn's end is better than a guess from silence
		return reading{}
	}
	return r
}
