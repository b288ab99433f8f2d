// Package grok holds the code for Grok.
package grok

import (
	"bytes"
	"encoding/json"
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

// Log is all that tells of its state.
func Log() logs.Format {
	f := new(finder)
	return logs.Format{Find: f.find, Killed: f.killed}
}

const (
	eventsFile   = "events.jsonl"
	registryFile = "active_sessions.json"
)

// stateLine is a line of a session's events.jsonl.
type stateLine struct {
	Type    string       `json:"type"`
	Time    lenient.Time `json:"ts"`
	Tool    string       `json:"tool_name"`
	Outcome string       `json:"outcome"`
}

// ReadState finds the end of the latest turn, or else what its latest step waits for.
func ReadState(log *tail.Log) logs.Reading {
	r := logs.Reading{Status: agent.Status{State: agent.Idle}}
	resolved, completed := map[string]int{}, map[string]int{}
	understood, inStep, lines := false, true, 0
	for text := range log.Backward() {
		// There is a phase_changed for each piece of a reply.
		if r.Status == logs.Working() && bytes.Contains(text, []byte(`"phase_changed"`)) {
			continue
		}
		lines++
		var event stateLine
		if !lenient.Decode(text, &event) || event.Type == "" || event.Time.IsZero() {
			continue
		}
		understood = true
		at := event.Time.Time
		switch event.Type {
		case "turn_ended":
			return logs.Reading{Status: logs.Ended(outcomeOf(event.Outcome)), Since: at, Last: at}
		case "permission_resolved":
			resolved[event.Tool]++
		case "tool_completed":
			completed[event.Tool]++
		case "permission_requested":
			resolved[event.Tool]--
			if inStep && resolved[event.Tool] < 0 {
				return logs.Reading{Status: logs.Waiting(agent.Permission), Since: at, Last: at}
			}
		case "tool_started":
			on := map[string]agent.WaitingFor{"ask_user_question": agent.Question, "exit_plan_mode": agent.Permission}[event.Tool]
			completed[event.Tool]--
			if inStep && on != "" && completed[event.Tool] < 0 {
				return logs.Reading{Status: logs.Waiting(on), Since: at, Last: at}
			}
		case "loop_started":
			inStep = false
		case "turn_started", "phase_changed":
		default:
			continue
		}
		if r.Status != logs.Working() {
			r.Status, r.Last = logs.Working(), at
		}
		if event.Type == "turn_started" {
			r.Since = at
			break
		}
	}
	if lines > 0 && !understood {
		return logs.Unknown("it holds no event with a type and a time")
	}
	return r
}

func outcomeOf(outcome string) agent.LastTurn {
	switch outcome {
	case "cancelled":
		return agent.Interrupted
	case "error":
		return agent.Failed
	}
	return agent.Completed
}

// registered is an item of active_sessions.json: the session that a terminal shows.
type registered struct {
	ID       string       `json:"session_id"`
	PID      int          `json:"pid"`
	Dir      string       `json:"cwd"`
	OpenedAt lenient.Time `json:"opened_at"`
	log      string
}

// sessionSummary is a session's summary.json. Its title is prose, and has no field.
type sessionSummary struct {
	Kind string `json:"session_kind"`
	Info struct {
		Dir string `json:"cwd"`
	} `json:"info"`
}

// finder caches what Grok keeps beside its logs.
type finder struct {
	prompted   tail.Cache[[]unquit]
	registries fileio.Cache[[]registered]
	summaries  fileio.Cache[sessionSummary]
}

func decodeJSON[T any](data []byte, _ time.Time) (value T, err error) {
	return value, json.Unmarshal(fileio.TrimBOM(data), &value)
}

// find makes one row of all sessions of a process. Grok holds the log of each open: that of a
// subagent, of a headless run, and of a session that /new has left running.
func (f *finder) find(l *logs.Observer, view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation {
	table := view.Processes
	if !table.Mine(match.PID) || match.Role == catalogue.Management {
		return nil
	}
	paths := slices.DeleteFunc(slices.Clone(table.OpenFiles(match.PID)), func(path string) bool { return filepath.Base(path) != eventsFile })
	if match.Role == catalogue.Server {
		return f.findInServer(l, view, match, all, paths)
	}
	var sessions []logs.Session
	for _, entry := range f.entries(l, view, match) {
		s := f.session(l, view, match, entry.log)
		s.ID, s.Dir = entry.ID, entry.Dir
		if s.Status.State.AtRest() && s.Since.Before(entry.OpenedAt.Time) {
			s.Since, s.Status.LastTurn = entry.OpenedAt.Time, ""
		}
		sessions = append(sessions, s)
		// Under a shared leader process, the terminal has no log open.
		if len(paths) == 0 && entry.log != "" {
			children, _ := fileio.Names(filepath.Join(filepath.Dir(entry.log), "subagents"))
			for _, id := range children {
				paths = append(paths, filepath.Join(entry.log, "../..", id, eventsFile))
			}
		}
	}
	for _, path := range paths {
		if id := filepath.Base(filepath.Dir(path)); !slices.ContainsFunc(sessions, func(s logs.Session) bool { return s.ID == id }) {
			sessions = append(sessions, f.session(l, view, match, path))
		}
	}
	if len(sessions) == 0 {
		return nil
	}
	return []agent.Observation{logs.Combine(sessions).Observation(agent.Observation{
		Tool: match.Tool.Name, NativeID: scan.TerminalID(table, match), Process: process.Identity(match.Info),
	})}
}

// findInServer lists the turns that run in a leader or an editor's server, and in no terminal.
func (f *finder) findInServer(l *logs.Observer, view *reconcile.View, server scan.Match, all []scan.Match, paths []string) (observations []agent.Observation) {
	shown := map[string]bool{}
	for _, match := range all {
		if match.Tool == server.Tool && match.Role == catalogue.Session {
			for _, entry := range f.entries(l, view, match) {
				shown[entry.ID] = true
			}
		}
	}
	for _, path := range paths {
		if s := f.session(l, view, server, path); !shown[s.ID] && !s.Subagent && s.InTurn() {
			observations = append(observations, s.Observation(agent.Observation{
				Tool: server.Tool.Name, NativeID: s.ID, Role: agent.Background, Process: process.Identity(server.Info),
			}))
		}
	}
	return observations
}

// entries returns a process's entries in the registry. That of a killed process stays there.
func (f *finder) entries(l *logs.Observer, view *reconcile.View, match scan.Match) (own []registered) {
	started := view.Processes.StartedAt(match.Info).Add(-logs.ClockSlack)
	for _, root := range l.RootsOf(view.Processes, match) {
		view.Watch(root)
		entries, _ := f.registries.Load(filepath.Join(root, registryFile), fileio.Small, decodeJSON) // the open logs still tell
		for _, entry := range entries {
			if entry.PID == view.Processes.OwnPID(match.PID) && entry.OpenedAt.After(started) {
				entry.log = l.Path(root, match.Tool.LogInRoot(), entry.ID)
				own = append(own, entry)
			}
		}
	}
	return own
}

// session reads the session that has a log. One whose log is not there yet has had no prompt.
func (f *finder) session(l *logs.Observer, view *reconcile.View, match scan.Match, path string) logs.Session {
	s := logs.Session{Reading: logs.Reading{Status: agent.Status{State: agent.Idle}}}
	if path == "" {
		return s
	}
	folder := filepath.Dir(path)
	summary, _ := f.summaries.Load(filepath.Join(folder, "summary.json"), fileio.Small, decodeJSON)
	if r := l.Read(view, path, ReadState).After(view.Processes.StartedAt(match.Info)); r.Status.State != "" {
		s.Reading = r
	}
	s.ID, s.Dir, s.Subagent = filepath.Base(folder), summary.Info.Dir, summary.Kind == "subagent"
	if !s.Subagent || s.InTurn() {
		view.WatchFile(path)
	}
	return s
}
