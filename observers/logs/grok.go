package logs

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

const (
	grokLog      = "events.jsonl"
	grokRegistry = "active_sessions.json"
)

// grokEvent is a line of a session's events.jsonl.
type grokEvent struct {
	Type    string    `json:"type"`
	Time    tail.Time `json:"ts"`
	Tool    string    `json:"tool_name"`
	Outcome string    `json:"outcome"`
}

// readGrok finds the end of the latest turn, or else what its latest step waits for.
func readGrok(log *tail.Log) reading {
	r := reading{status: agent.Status{State: agent.Idle}}
	resolved, completed := map[string]int{}, map[string]int{}
	understood, inStep, lines := false, true, 0
	for text := range log.Backward() {
		// There is a phase_changed for each piece of a reply.
		if r.status == working() && bytes.Contains(text, []byte(`"phase_changed"`)) {
			continue
		}
		lines++
		var event grokEvent
		if !tail.Decode(text, &event) || event.Type == "" || event.Time.IsZero() {
			continue
		}
		understood = true
		at := event.Time.Time
		switch event.Type {
		case "turn_ended":
			return reading{status: ended(grokOutcome(event.Outcome)), since: at, last: at}
		case "permission_resolved":
			resolved[event.Tool]++
		case "tool_completed":
			completed[event.Tool]++
		case "permission_requested":
			if resolved[event.Tool]--; inStep && resolved[event.Tool] < 0 {
				return reading{status: waiting(agent.Permission), since: at, last: at}
			}
		case "tool_started":
			on := map[string]agent.WaitingFor{"ask_user_question": agent.Question, "exit_plan_mode": agent.Permission}[event.Tool]
			if completed[event.Tool]--; inStep && on != "" && completed[event.Tool] < 0 {
				return reading{status: waiting(on), since: at, last: at}
			}
		case "loop_started":
			inStep = false
		case "turn_started", "phase_changed":
		default:
			continue
		}
		if r.status != working() {
			r.status, r.last = working(), at
		}
		if event.Type == "turn_started" {
			r.since = at
			break
		}
	}
	if lines > 0 && !understood {
		return unknownReading("it holds no event with a type and a time")
	}
	return r
}

func grokOutcome(outcome string) agent.LastTurn {
	switch outcome {
	case "cancelled":
		return agent.Interrupted
	case "error":
		return agent.Failed
	}
	return agent.Completed
}

// grokEntry is an item of active_sessions.json: the session that a terminal shows.
type grokEntry struct {
	ID       string    `json:"session_id"`
	PID      int       `json:"pid"`
	Dir      string    `json:"cwd"`
	OpenedAt tail.Time `json:"opened_at"`
	log      string
}

// grokSummary is a session's summary.json. Its title is prose, and has no field.
type grokSummary struct {
	Kind string `json:"session_kind"`
	Info struct {
		Dir string `json:"cwd"`
	} `json:"info"`
}

// grokFiles caches what Grok keeps beside its logs.
type grokFiles struct {
	registries fileio.Cache[[]grokEntry]
	summaries  fileio.Cache[grokSummary]
}

func decodeJSON[T any](data []byte, _ time.Time) (value T, err error) {
	return value, json.Unmarshal(fileio.TrimBOM(data), &value)
}

// observeGrok makes one row of all sessions of a process. Grok holds the log of each open: that of a
// subagent, of a headless run, and of a session that /new has left running.
func (l *Observer) observeGrok(view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation {
	table := view.Processes
	if !table.Mine(match.PID) || match.Role == catalogue.Management {
		return nil
	}
	paths := slices.DeleteFunc(slices.Clone(table.OpenFiles(match.PID)), func(path string) bool { return filepath.Base(path) != grokLog })
	if match.Role == catalogue.Server {
		return l.observeGrokServer(view, match, all, paths)
	}
	var sessions []session
	for _, entry := range l.grokEntries(view, match) {
		s := l.grokSession(view, match, entry.log)
		s.id, s.dir = entry.ID, entry.Dir
		if s.status.State.AtRest() && s.since.Before(entry.OpenedAt.Time) {
			s.since, s.status.LastTurn = entry.OpenedAt.Time, ""
		}
		sessions = append(sessions, s)
		// Under a shared leader process, the terminal has no log open.
		if len(paths) == 0 && entry.log != "" {
			children, _ := fileio.Names(filepath.Join(filepath.Dir(entry.log), "subagents"))
			for _, id := range children {
				paths = append(paths, filepath.Join(entry.log, "../..", id, grokLog))
			}
		}
	}
	for _, path := range paths {
		if id := filepath.Base(filepath.Dir(path)); !slices.ContainsFunc(sessions, func(s session) bool { return s.id == id }) {
			sessions = append(sessions, l.grokSession(view, match, path))
		}
	}
	if len(sessions) == 0 {
		return nil
	}
	return []agent.Observation{combine(sessions).observation(agent.Observation{
		Tool: match.Tool.Name, NativeID: scan.TerminalID(table, match), Process: process.Identity(match.Info),
	})}
}

// observeGrokServer lists the turns that run in a leader or an editor's server, and in no terminal.
func (l *Observer) observeGrokServer(view *reconcile.View, server scan.Match, all []scan.Match, paths []string) (observations []agent.Observation) {
	shown := map[string]bool{}
	for _, match := range all {
		if match.Tool == server.Tool && match.Role == catalogue.Session {
			for _, entry := range l.grokEntries(view, match) {
				shown[entry.ID] = true
			}
		}
	}
	for _, path := range paths {
		if s := l.grokSession(view, server, path); !shown[s.id] && !s.subagent && s.inTurn() {
			observations = append(observations, s.observation(agent.Observation{
				Tool: server.Tool.Name, NativeID: s.id, Role: agent.Background, Process: process.Identity(server.Info),
			}))
		}
	}
	return observations
}

// killedGrok reports the turns that a kill has cut short. Quitting removes a session from the registry.
func (l *Observer) killedGrok(view *reconcile.View) (observations []agent.Observation) {
	const tool = "grok"
	for _, root := range l.Roots(tool) {
		entries, _ := l.grok.registries.Load(filepath.Join(root, grokRegistry), fileio.Small, decodeJSON) // it tells of no live agent here
		for _, entry := range entries {
			claim := agent.Process{PID: entry.PID, Seen: entry.OpenedAt.Time}
			if _, gone := view.Processes.Verify(claim); gone == nil {
				continue
			}
			log := l.findLog(root, catalogue.Lookup(tool).Log.Path, entry.ID)
			if s := (session{reading: l.read(view, log, readGrok).after(entry.OpenedAt.Time)}); s.inTurn() {
				s.dir = entry.Dir
				observations = append(observations, s.observation(agent.Observation{Tool: tool, NativeID: entry.ID, Process: claim}))
			}
		}
	}
	return observations
}

// grokEntries returns a process's entries in the registry. That of a killed process stays there.
func (l *Observer) grokEntries(view *reconcile.View, match scan.Match) (own []grokEntry) {
	started := view.Processes.StartedAt(match.Info).Add(-clockSlack)
	for _, root := range l.rootsOf(view.Processes, match) {
		view.Watch(root)
		entries, _ := l.grok.registries.Load(filepath.Join(root, grokRegistry), fileio.Small, decodeJSON) // the open logs still tell
		for _, entry := range entries {
			if entry.PID == view.Processes.OwnPID(match.PID) && entry.OpenedAt.After(started) {
				entry.log = l.findLog(root, match.Tool.Log.Path, entry.ID)
				own = append(own, entry)
			}
		}
	}
	return own
}

// grokSession reads the session that has a log. One whose log is not there yet has had no prompt.
func (l *Observer) grokSession(view *reconcile.View, match scan.Match, path string) session {
	s := session{reading: reading{status: agent.Status{State: agent.Idle}}}
	if path == "" {
		return s
	}
	folder := filepath.Dir(path)
	summary, _ := l.grok.summaries.Load(filepath.Join(folder, "summary.json"), fileio.Small, decodeJSON)
	if r := l.read(view, path, readGrok).after(view.Processes.StartedAt(match.Info)); r.status.State != "" {
		s.reading = r
	}
	s.id, s.dir, s.subagent = filepath.Base(folder), summary.Info.Dir, summary.Kind == "subagent"
	if !s.subagent || s.inTurn() {
		view.WatchFile(path)
	}
	return s
}
