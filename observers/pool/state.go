// Package pool holds the code for Poolside.
package pool

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Log tells what its hooks miss, and stands in for them in versions that have none.
func Log() logs.Format { return logs.Format{Read: readState, Correct: correct, Find: find} }

// find finds the trajectory of a session that no hook reported. No record holds a pid, so it
// goes by the files that the process or its server has open, and else by its folder.
func find(l *logs.Observer, view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation {
	table := view.Processes
	if match.Role != catalogue.Session || !table.Mine(match.PID) || scan.Launcher(table, match).PID != match.PID {
		return nil
	}
	dir, started := table.Dir(match.PID), table.StartedAt(match.Info)
	var paths, folders []string
	for _, folder := range match.Tool.Home.Sessions {
		folders = append(folders, l.Expand(folder))
	}
	alone := true
	for _, other := range all {
		switch {
		case other.Tool != match.Tool:
		case other.PID == match.PID || other.Parent == match.PID:
			paths = append(paths, logs.Open(table, other.PID, folders, isTrajectory)...)
		case other.Role == catalogue.Session && table.Dir(other.PID) == dir:
			alone = false
		}
	}
	isOpen := len(paths) > 0
	for _, folder := range folders {
		if !isOpen && alone {
			paths = append(paths, logs.Recent(folder, "")...)
		}
	}
	for _, path := range logs.Candidates(paths, isOpen, started) {
		if !isTrajectory(filepath.Base(path)) || !isOpen && !sameFolder(l.Read(view, path, readState).Dir, dir) {
			continue
		}
		r := l.Follow(view, path, readState).After(started)
		return []agent.Observation{r.Complete(agent.Observation{Tool: match.Tool.Name, Process: process.Identity(match.Info), Details: agent.Details{Dir: dir}})}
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

// stateLine is a line of a trajectory. Its body is under its type's name.
type stateLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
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

func readState(log *tail.Log) logs.Reading {
	w := walk{answered: map[string]bool{}}
	for text := range log.Backward() {
		var record stateLine
		if !lenient.Decode(text, &record) || record.Type == "" {
			w.noteUnknown("a line is not a JSON object with a type")
		} else if w.take(&record) {
			break
		}
	}
	switch {
	case w.unknownLine != "" && !w.Status.State.AtRest() && w.Tentative.State != agent.Idle:
		w.Reading = logs.Unknown(w.unknownLine)
	case w.Status.State != "":
	case log.Exhausted:
		w.Reading = logs.Unknown("nothing near its end tells of a turn")
	default:
		w.Status.State = agent.Idle
	}
	var first stateLine
	if lenient.Decode(log.First(), &first) && len(first.Start.Dirs) > 0 {
		w.Dir = first.Start.Dirs[0]
	}
	return w.Reading
}

// walk reads a trajectory backwards.
type walk struct {
	logs.Reading
	answered map[string]bool
	// unknownLine is the newest line that was not understood, and may have ended the turn.
	unknownLine string
}

func (w *walk) noteUnknown(problem string) {
	if w.Status.State == "" {
		w.unknownLine = cmp.Or(w.unknownLine, problem)
	}
}

// take reads one record, and reports whether the walk is over.
func (w *walk) take(record *stateLine) bool {
	kind, at := record.Type, record.Timestamp.Time
	family, _, _ := strings.Cut(kind, ".")
	inTurn := slices.Contains([]string{"tool_call", "thought", "assistant_message"}, family) || strings.HasPrefix(kind, "session.input")
	switch {
	case w.Status.State.AtRest(): // an exit, which an error just before it explains
		if kind == "session.error" && w.Status.LastTurn == agent.Completed {
			w.Status = logs.Ended(agent.Failed)
		}
		return true
	case w.Status.State != "":
	case kind == "session.start":
		return true
	case kind == "session.error":
		w.Status, w.Since, w.Last = logs.Ended(agent.Failed), at, at
		return true
	case kind == "session.exit":
		w.Status, w.Since, w.Last = logs.Ended(agent.Completed), at, at
		if strings.Contains(record.Exit.Reason, "cancel") {
			w.Status = logs.Ended(agent.Interrupted)
		}
		return false
	case !inTurn:
		w.noteUnknown(fmt.Sprintf("a record of type %.40q was not understood", kind))
		return false
	case kind == "tool_call.inference.end": // only a count of tokens, in no fixed place
		return false
	default:
		w.Status, w.Last = logs.Working(), at
		w.expect(kind)
	}
	switch kind {
	case "tool_call.result":
		w.answered[record.Result.ID] = true
	case "tool_call.parsed":
		if record.Call.Name == "question" && !w.answered[record.Call.ID] {
			w.Status, w.Since, w.Tentative = logs.Waiting(agent.Question), at, agent.Status{}
			return true
		}
	case "session.input":
		w.Since = at
		return true
	}
	return kind == "session.exit" || kind == "session.start"
}

// expect notes what it will mean if the newest record is followed by silence.
func (w *walk) expect(kind string) {
	switch kind {
	case "tool_call.approval.request":
		w.Tentative, w.QuietFor = logs.Waiting(agent.Permission), approvedWithin
	case "assistant_message.end":
		w.Tentative, w.QuietFor = logs.Ended(agent.Completed), calledWithin
	}
}

// correct fits a reading to a session that has hooks.
func correct(view *reconcile.View, hook *records.Record, r logs.Reading) logs.Reading {
	switch {
	// The request and the tool's hook come in no known order.
	case r.Status.State == agent.NeedsInput && !hook.State.AtRest():
		r.Last = view.Now
	// The hook for a turn's end does not say how it ended.
	case hook.LastTurn == agent.Completed && (r.Status.LastTurn == agent.Failed || r.Status.LastTurn == agent.Interrupted):
		r.Last = view.Now
	case r.Status == r.Tentative: // the hook for a turn's end is better than a guess from silence
		return logs.Reading{}
	}
	return r
}
