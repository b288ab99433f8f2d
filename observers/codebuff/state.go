// Package codebuff holds the code for Codebuff and Freebuff, which are one program.
package codebuff

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Log is all that tells of its state. tool is one of the two names.
func Log(tool string) logs.Format {
	f := &finder{tool: tool}
	return logs.Format{Find: f.find, Killed: f.killed}
}

type finder struct {
	tool      string
	questions tail.Cache[bool]
	turns     tail.Cache[loggedTurn]
	folders   fileio.Cache[string]
	owners    fileio.Cache[owner]
}

// find serves Freebuff too: they are one program, and share one folder. A log's path names
// neither the product nor the working folder, but each line has its writer's pid.
func (f *finder) find(l *logs.Observer, view *reconcile.View, match scan.Match, _ []scan.Match) []agent.Observation {
	table := view.Processes
	if match.Role != catalogue.Session || !table.Mine(match.PID) {
		return nil
	}
	dir, started := table.Dir(match.PID), table.StartedAt(match.Info)
	roots := l.Roots(match.Tool.Name)
	paths := logs.Open(table, match.PID, roots, func(name string) bool { return name == "log.jsonl" })
	isOpen := len(paths) > 0
	for _, root := range roots {
		if !isOpen {
			paths = append(paths, logs.Recent(filepath.Join(root, "projects", filepath.Base(dir), "chats"), "log.jsonl")...)
		}
	}
	for _, path := range logs.Candidates(paths, isOpen, started) {
		r := l.Read(view, path, ReadState)
		if r.PID != match.PID && (!isOpen || r.Problem == "") {
			continue
		}
		view.WatchFile(path)
		transcript := filepath.Join(filepath.Dir(path), "chat-messages.json")
		r = f.withQuestion(r, transcript)
		if r.Status == logs.Ended("") && f.asksToTakeOver(view, match, filepath.Join(path, "../../../../..")) {
			r.Status, r.Since = logs.Waiting(agent.Question), started
		}
		// The launcher is what the process scan lists, so the id is the same before the first line.
		launcher := scan.Launcher(table, match)
		return []agent.Observation{r.Complete(agent.Observation{
			Tool: match.Tool.Name, SessionID: chatOf(path),
			Process: process.Identity(launcher.Info), Details: agent.Details{Dir: dir, Transcript: transcript},
		})}
	}
	return nil
}

// marker is what a line's message says. The message itself can hold a prompt, and is not kept.
type marker int

const (
	noMessage marker = iota
	unrelated
	turnStarts
	stepStarts
	stepEnds
	turnEnds
	turnFails
	cancelled
)

// UnmarshalJSON implements json.Unmarshaler.
func (m *marker) UnmarshalJSON(data []byte) error {
	starts := func(text string) bool { return bytes.HasPrefix(data, []byte(`"`+text)) }
	switch {
	case starts("[send-message] Sending message"):
		*m = turnStarts
	case starts("Start agent "):
		*m = stepStarts
	case starts("End agent "):
		*m = stepEnds
	case starts("Main prompt finished"):
		*m = turnEnds
	case starts("SDK client.run() failed"):
		*m = turnFails
	case starts("Agent run cancelled by user"), starts(`user-interrupt"`):
		*m = cancelled
	default:
		*m = unrelated
	}
	return nil
}

type stateLine struct {
	Timestamp lenient.Time `json:"timestamp"`
	PID       int          `json:"pid"`
	Marker    marker       `json:"msg"`
	Data      struct {
		OutputType string          `json:"outputType"`
		Iteration  lenient.Present `json:"iteration"`
		Error      struct {
			Marker marker `json:"message"`
		} `json:"error"`
	} `json:"data"`
}

// ReadState goes by turn markers alone: the log is silent during a long command, and gets
// unrelated lines while idle. It reads the newest writer's lines, since --continue appends to an old log.
func ReadState(log *tail.Log) logs.Reading {
	var r logs.Reading
	lines, stepped := 0, false
	for text := range log.Backward() {
		lines++
		var line stateLine
		if !lenient.Decode(text, &line) || line.PID == 0 {
			continue
		}
		r.PID = cmp.Or(r.PID, line.PID)
		if line.PID != r.PID || take(&r, &line) {
			break
		}
		stepped = stepped || bool(line.Data.Iteration)
	}
	unknown := func(problem string) { r.Status.State, r.Problem = agent.Unknown, problem }
	switch {
	case r.Status.State != "":
	case !r.Last.IsZero(): // a step ended, and its start is out of reach
		r.Status = logs.Working()
	case lines > 0 && r.PID == 0:
		unknown("no line is a JSON object with a pid")
	case stepped || log.Exhausted:
		unknown("no line near its end starts or ends a turn in words that are known")
	default:
		r.Status.State = agent.Idle
	}
	return r
}

// take reads one line, going backwards, and reports whether the walk is over. While a turn
// is open, last is when a step last started or ended.
func take(r *logs.Reading, line *stateLine) bool {
	at, over := line.Timestamp.Time, r.Status.State.AtRest()
	end := func(how agent.LastTurn) { r.Status, r.Since, r.Last = logs.Ended(how), at, at }
	switch m := line.Marker; {
	case r.Status == logs.Working() && m != turnStarts:
		return m == turnEnds || m == turnFails
	// An interrupt can be followed by the end of a step, and by a finish with an error.
	case m == cancelled || line.Data.Error.Marker == cancelled:
		end(agent.Interrupted)
		return true
	case over:
		return m == turnStarts || m == stepStarts
	case m == turnFails, m == turnEnds && line.Data.OutputType == "error":
		end(agent.Failed)
	case m == turnEnds:
		end(agent.Completed)
	case m == turnStarts:
		r.Status, r.Since, r.Last = logs.Working(), at, cmp.Or(r.Last, at)
		return true
	case m == stepStarts:
		r.Status, r.Last = logs.Working(), cmp.Or(r.Last, at)
	case m == stepEnds:
		r.Last = cmp.Or(r.Last, at)
	}
	return false
}

// withQuestion is best effort. ask_user logs nothing, and shows only in the saved chat, which is
// not always saved before the answer.
func (f *finder) withQuestion(r logs.Reading, chat string) logs.Reading {
	if r.Status != logs.Working() {
		return r
	}
	asks, modified, err := f.questions.Read(chat, endsWithQuestion)
	if err == nil && asks && modified.After(r.Last.Add(-scan.StartGrain)) {
		r.Status, r.Since = logs.Waiting(agent.Question), modified.Truncate(time.Millisecond)
	}
	return r
}

// endsWithQuestion decodes nothing. Within a string a quote is escaped, so prose cannot match.
func endsWithQuestion(chat *tail.Log) bool {
	text := bytes.ReplaceAll(chat.End(), []byte(`": "`), []byte(`":"`))
	i := bytes.LastIndex(text, []byte(`"toolName":"ask_user"`))
	return i >= 0 && !slices.ContainsFunc([]string{`"type":"ask-user"`, `"variant":"`}, func(later string) bool {
		return bytes.Contains(text[i:], []byte(later))
	})
}
