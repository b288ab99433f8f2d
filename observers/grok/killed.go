package grok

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
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// unquit is a session whose terminal was not quit.
type unquit struct {
	registered
	// hungUpAt is set if it stopped because its terminal closed.
	hungUpAt time.Time
}

// killed reports the sessions that ended with no quit. A kill leaves a session in the registry. A closed
// terminal shows only in the log that all of Grok's processes share.
func (f *finder) killed(l *logs.Observer, view *reconcile.View, _ []agent.Observation) (observations []agent.Observation) {
	const tool = "grok"
	for _, root := range l.Roots(tool) {
		// Neither file tells of a live agent here.
		left, _ := f.registries.Load(filepath.Join(root, registryFile), fileio.Small, decodeJSON)
		sessions, _, _ := f.prompted.Read(filepath.Join(root, "logs", "unified.jsonl"), readUnquit)
		for _, entry := range left {
			sessions = append(slices.Clip(sessions), unquit{registered: entry})
		}
		for _, entry := range sessions {
			claim := agent.Process{PID: entry.PID, Seen: entry.OpenedAt.Time}
			if _, gone := view.Processes.Verify(claim); gone == nil {
				continue
			}
			log := l.Path(root, catalogue.Lookup(tool).LogInRoot(), entry.ID)
			s := logs.Session{Reading: l.Read(view, log, ReadState).After(entry.OpenedAt.Time)}
			if s.Status.LastTurn == agent.Interrupted && s.Since.After(entry.hungUpAt) && s.Since.Sub(entry.hungUpAt) < records.HangUpTime {
				s.Status = logs.Working()
			}
			if s.InTurn() || s.Status.LastTurn != "" {
				summary, _ := f.summaries.Load(filepath.Join(log, "../summary.json"), fileio.Small, decodeJSON)
				s.Dir = cmp.Or(entry.Dir, summary.Info.Dir)
				observations = append(observations, s.Observation(agent.Observation{Tool: tool, NativeID: entry.ID, Process: claim, End: agent.End{Lost: true}}))
			}
		}
	}
	return observations
}

// readUnquit returns the session that each such terminal prompted last. A closed terminal is logged as a
// quit too, but one in which the reader of the keyboard did not stop.
func readUnquit(log *tail.Log) (sessions []unquit) {
	quitAt, hungUp, found := map[int]time.Time{}, map[int]bool{}, map[int]bool{}
	for text := range log.Backward() {
		has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
		isQuit, isHangUp, isPrompt := has(`"msg":"pager quit"`), has(`"reader_join":"timed_out"`), has(`"msg":"prompt.acked"`)
		var line struct {
			Time    lenient.Time `json:"ts"`
			PID     int          `json:"pid"`
			Session string       `json:"sid"`
		}
		switch {
		case !isQuit && !isHangUp && !isPrompt || !lenient.Decode(text, &line) || found[line.PID]:
		case isQuit:
			quitAt[line.PID] = line.Time.Time
		case isHangUp:
			hungUp[line.PID] = true
		default:
			found[line.PID] = true
			if hungUp[line.PID] || quitAt[line.PID].IsZero() {
				sessions = append(sessions, unquit{registered{ID: line.Session, PID: line.PID, OpenedAt: line.Time}, quitAt[line.PID]})
			}
		}
	}
	return sessions
}
