package cline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

// clockSlack allows for a start time that is worked out from the time since boot.
const clockSlack = 2 * time.Second

// manifest is sessions/ID/ID.json. Its prompt and title are prose, and have no field.
type manifest struct {
	PID         int             `json:"pid"`
	Status      string          `json:"status"`
	Dir         string          `json:"cwd"`
	Interactive bool            `json:"interactive"`
	Ended       lenient.Present `json:"ended_at"`
	modified    time.Time
}

func parseManifest(data []byte, modified time.Time) (manifest, error) {
	m := manifest{modified: modified}
	err := json.Unmarshal(fileio.TrimBOM(data), &m)
	return m, fileio.MarkPartial(err, data, modified)
}

// observation returns what the manifest at path says, other than a state.
func (m manifest) observation(path string) agent.Observation {
	o := agent.Observation{Tool: tool, Source: source(), Path: path, SessionID: filepath.Base(filepath.Dir(path)), Since: m.modified, UpdatedAt: m.modified}
	if filepath.IsAbs(m.Dir) {
		o.Dir = m.Dir
	}
	return o
}

// session is one that a live process has written to.
type session struct {
	agent.Observation
	host  scan.Match
	ended bool
}

// index is the manifests that were written since a time, as of one version of a root.
type index struct {
	stamps [2]fileio.Stamp
	since  time.Time
	paths  []string
}

// recentManifests looks through all sessions, since any can be resumed. It does so again only after a
// change to their folder or to the database in which Cline mirrors each manifest.
func (c *Observer) recentManifests(now time.Time, root string, since time.Time) ([]string, error) {
	folder := c.SessionDir(root)
	known := c.indexes.At(root)
	found := index{stamps: [2]fileio.Stamp{fileio.StampAt(folder), fileio.StampAt(filepath.Join(root, "db", "sessions.db-wal"))}, since: since}
	if found.stamps == known.stamps && since.Sub(known.since).Abs() < clockSlack {
		return known.paths, nil
	}
	ids, err := fileio.Names(folder)
	for _, id := range ids {
		path := filepath.Join(folder, id, id+".json")
		if info, err := os.Stat(path); err == nil && info.ModTime().After(since) {
			found.paths = append(found.paths, path)
		}
	}
	if err == nil && found.stamps[0].Reliable(now) && found.stamps[1].Reliable(now) {
		*known = found
	}
	return found.paths, err
}

// sessions returns the sessions of some processes.
func (c *Observer) sessions(view *reconcile.View, root string, matches []scan.Match) ([]session, error) {
	table := view.Processes
	view.Watch(c.SessionDir(root))
	earliest := view.Now
	for _, match := range matches {
		if started := table.StartedAt(match.Info); started.Before(earliest) {
			earliest = started
		}
	}
	paths, err := c.recentManifests(view.Now, root, earliest.Add(-clockSlack))
	var sessions []session
	for _, path := range paths {
		id := filepath.Base(filepath.Dir(path))
		m, err := c.manifests.Load(path, fileio.Large, parseManifest)
		o := m.observation(path)
		if err != nil && !fileio.Missing(err) {
			o.NativeID, o.Fault = id, fmt.Errorf("%s: %w", path, err)
			sessions = append(sessions, session{Observation: o})
		}
		host := running(view, matches, m.PID, m.modified)
		if err != nil || host.PID == 0 {
			continue
		}
		last, _, _ := c.messages.Read(filepath.Join(filepath.Dir(path), id+".messages.json"), lastMessage) // it only adds detail
		describe(&o, m, last, table.StartedAt(host.Info))
		sessions = append(sessions, session{o, host, bool(m.Ended)})
	}
	return sessions, err
}

// maxKilled is how many of the newest sessions are checked for a kill. Their ids begin with a time.
const maxKilled = 10

// killed reports the turns that a kill has cut short, which leaves a manifest as it was.
func (c *Observer) killed(view *reconcile.View, root string, matches []scan.Match) (observations []agent.Observation) {
	folder, newest := c.SessionDir(root), c.listings.At(root)
	if stamp := fileio.StampAt(folder); stamp != newest.stamps[0] {
		*newest = index{}
		ids, err := fileio.Names(folder) // a failure is reported while Cline runs
		for _, id := range ids[max(0, len(ids)-maxKilled):] {
			newest.paths = append(newest.paths, filepath.Join(folder, id, id+".json"))
		}
		if err == nil && stamp.Reliable(view.Now) {
			newest.stamps[0] = stamp
		}
	}
	for _, path := range newest.paths {
		m, err := c.manifests.Load(path, fileio.Large, parseManifest)
		// The hub fails a turn whose terminal has closed, once that turn next needs it.
		if err == nil && m.Status == "failed" && m.Interactive && bool(m.Ended) {
			o := m.observation(path)
			o.NativeID, o.Status, o.End = o.SessionID, agent.Status{State: agent.Idle, LastTurn: agent.Failed}, agent.End{At: m.modified, Lost: true}
			observations = append(observations, o)
		}
		if err != nil || m.Status != "running" && m.Status != "pending" || running(view, matches, m.PID, m.modified).PID != 0 {
			continue
		}
		o := m.observation(path)
		o.NativeID, o.State, o.Process = o.SessionID, agent.Working, agent.Process{PID: m.PID, Seen: m.modified}
		if _, gone := view.Processes.Verify(o.Process); gone != nil {
			observations = append(observations, o)
		}
	}
	return observations
}

// running returns the process that had a pid at a time, or none.
func running(view *reconcile.View, matches []scan.Match, pid int, at time.Time) scan.Match {
	for _, match := range matches {
		if view.Processes.OwnPID(match.PID) == pid && view.Processes.StartedAt(match.Info).Before(at.Add(clockSlack)) {
			return match
		}
	}
	return scan.Match{}
}

// describe sets the state. The manifest has no status for a question, or for how a turn ended.
func describe(o *agent.Observation, m manifest, last message, started time.Time) {
	at := time.UnixMilli(last.Millis)
	isOld := at.Before(started.Add(-clockSlack))
	switch m.Status {
	case "pending":
		o.Status = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}
	case "running":
		o.State = agent.Working
		if slices.Contains(last.Content, block{"tool_use", "ask_question"}) && !isOld {
			o.Status = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}
		}
	case "idle", "completed", "cancelled", "failed":
		o.State = agent.Idle
		if bool(m.Ended) && m.Interactive || isOld {
			return // the user has cleared the session, or has only just resumed it
		}
		o.LastTurn = map[string]agent.LastTurn{"completed": agent.Completed, "cancelled": agent.Interrupted, "failed": agent.Failed}[m.Status]
		if o.LastTurn == "" {
			o.LastTurn = last.outcome()
		}
		if o.LastTurn != agent.Interrupted && at.Before(m.modified) {
			o.Since = at // the manifest is also written when nothing has happened
		}
	default:
		o.State, o.Note = agent.Unknown, fmt.Sprintf("its status %.40q is not understood", m.Status)
	}
}

// message is an item of ID.messages.json. Its text is prose, and has no field.
type message struct {
	Role     string  `json:"role"`
	Millis   int64   `json:"ts"`
	Content  []block `json:"content"`
	Metadata struct {
		DisplayRole string `json:"displayRole"`
	} `json:"metadata"`
}

type block struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

// outcome tells how a turn ended from its last message. An interrupt leaves no reply.
func (m message) outcome() agent.LastTurn {
	switch {
	case m.Metadata.DisplayRole == "error":
		return agent.Failed
	case m.Role == "assistant" && !slices.ContainsFunc(m.Content, func(b block) bool { return b.Type == "tool_use" }):
		return agent.Completed
	}
	return agent.Interrupted
}

// lastMessage finds the last message by its indentation, so that a long session is not read whole.
func lastMessage(log *tail.Log) (last message) {
	text := log.End()
	end := bytes.LastIndex(text, []byte("\n    }\n  ]"))
	if start := bytes.LastIndex(text[:max(end, 0)], []byte("\n    {\n")); start >= 0 {
		lenient.Decode(bytes.TrimSpace(text[start:end+len("\n    }")]), &last)
	}
	return last
}

// asksForLogin reads providers.json. Without an account or a key for its default provider, Cline
// opens at its login screen. Only the presence of either is kept.
func asksForLogin(data []byte, _ time.Time) (bool, error) {
	var file struct {
		Current   string `json:"lastUsedProvider"`
		Providers map[string]struct {
			Settings struct{ Auth, APIKey lenient.Present }
		}
	}
	err := json.Unmarshal(fileio.TrimBOM(data), &file)
	settings := file.Providers[file.Current].Settings
	return file.Current == "cline" && !bool(settings.Auth || settings.APIKey), err
}
