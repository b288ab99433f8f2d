package logs

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// observeCodebuff serves Freebuff too: they are one program, and share one folder. A log's path names
// neither the product nor the working folder, but each line has its writer's pid.
func (l *Observer) observeCodebuff(view *reconcile.View, match scan.Match, _ []scan.Match) []agent.Observation {
	table := view.Processes
	if match.Role != catalogue.Session || !table.Mine(match.PID) {
		return nil
	}
	dir, started := table.Dir(match.PID), table.StartedAt(match.Info)
	roots := l.Roots(match.Tool.Name)
	logs := openLogs(table, match.PID, roots, func(name string) bool { return name == "log.jsonl" })
	isOpen := len(logs) > 0
	for _, root := range roots {
		if !isOpen {
			logs = append(logs, recent(filepath.Join(root, "projects", filepath.Base(dir), "chats"), "log.jsonl")...)
		}
	}
	for _, path := range candidates(logs, isOpen, started) {
		r := l.read(view, path, readCodebuff)
		if r.pid != match.PID && (!isOpen || r.problem == "") {
			continue
		}
		view.WatchFile(path)
		transcript := filepath.Join(filepath.Dir(path), "chat-messages.json")
		r = l.withQuestion(r, transcript)
		// The launcher is what the process scan lists, so the id is the same before the first line.
		launcher := scan.Launcher(table, match)
		return []agent.Observation{r.complete(agent.Observation{Tool: match.Tool.Name, Process: process.Identity(launcher.Info), Details: agent.Details{Dir: dir, Transcript: transcript}})}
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

type codebuffLine struct {
	Timestamp tail.Time `json:"timestamp"`
	PID       int       `json:"pid"`
	Marker    marker    `json:"msg"`
	Data      struct {
		OutputType string       `json:"outputType"`
		Iteration  tail.Present `json:"iteration"`
		Error      struct {
			Marker marker `json:"message"`
		} `json:"error"`
	} `json:"data"`
}

// readCodebuff goes by turn markers alone: the log is silent during a long command, and gets
// unrelated lines while idle. It reads the newest writer's lines, since --continue appends to an old log.
func readCodebuff(log *tail.Log) reading {
	var r reading
	lines, stepped := 0, false
	for text := range log.Backward() {
		lines++
		var line codebuffLine
		if !tail.Decode(text, &line) || line.PID == 0 {
			continue
		}
		if r.pid = cmp.Or(r.pid, line.PID); line.PID != r.pid || r.takeCodebuff(&line) {
			break
		}
		stepped = stepped || bool(line.Data.Iteration)
	}
	unknown := func(problem string) { r.status.State, r.problem = agent.Unknown, problem }
	switch {
	case r.status.State != "":
	case !r.last.IsZero(): // a step ended, and its start is out of reach
		r.status = working()
	case lines > 0 && r.pid == 0:
		unknown("no line is a JSON object with a pid")
	case stepped || log.Exhausted:
		unknown("no line near its end starts or ends a turn in words that are known")
	default:
		r.status.State = agent.Idle
	}
	return r
}

// takeCodebuff reads one line, going backwards, and reports whether the walk is over. While a turn
// is open, last is when a step last started or ended.
func (r *reading) takeCodebuff(line *codebuffLine) bool {
	at, over := line.Timestamp.Time, r.status.State.AtRest()
	end := func(how agent.LastTurn) { r.status, r.since, r.last = ended(how), at, at }
	switch m := line.Marker; {
	case r.status == working() && m != turnStarts:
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
		r.status, r.since, r.last = working(), at, cmp.Or(r.last, at)
		return true
	case m == stepStarts:
		r.status, r.last = working(), cmp.Or(r.last, at)
	case m == stepEnds:
		r.last = cmp.Or(r.last, at)
	}
	return false
}

// withQuestion is best effort. ask_user logs nothing, and shows only in the saved chat, which is
// not always saved before the answer.
func (l *Observer) withQuestion(r reading, chat string) reading {
	if r.status != working() {
		return r
	}
	asks, modified, err := l.questions.Read(chat, endsWithQuestion)
	if err == nil && asks && modified.After(r.last.Add(-scan.StartGrain)) {
		r.status, r.since = waiting(agent.Question), modified.Truncate(time.Millisecond)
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
