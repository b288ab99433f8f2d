package logs

import (
	"os"
	"path/filepath"
	"time"

	"reconciler/observers/records"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// observeHooked reads the logs of the live sessions that hooks told of, and returns their pids too.
func (l *Observer) observeHooked(view *reconcile.View, entries []*records.Entry) ([]agent.Observation, map[int]bool) {
	var observations []agent.Observation
	hooked := map[int]bool{}
	for _, entry := range entries {
		live, err := view.Processes.Verify(entry.Process)
		path := l.logOf(entry)
		if err != nil || entry.Fault != nil || path == "" {
			continue
		}
		hooked[live.PID] = true
		var r reading
		switch entry.Tool {
		case "gemini":
			r = correctGemini(view, &entry.Record, l.follow(view, path, readGemini))
		case "copilot":
			r = l.follow(view, path, readCopilot)
		case "pool":
			r = correctPool(view, &entry.Record, l.follow(view, path, readPool))
		}
		if r = r.after(view.Processes.StartedAt(live)); r.status.State == "" {
			continue
		}
		o := r.complete(entry.Observation(agent.Logs))
		// Hooks announce every turn, so a log's word that one runs counts only against a wait.
		if o.State == agent.Unknown || o.State == agent.Working && entry.State != agent.NeedsInput {
			o.UpdatedAt = earlier(o.UpdatedAt, entry.UpdatedAt)
		}
		observations = append(observations, o)
	}
	return observations, hooked
}

// logOf knows that most of Copilot's hooks do not name the log.
func (l *Observer) logOf(entry *records.Entry) string {
	if filepath.IsAbs(entry.Turn.Transcript) {
		return entry.Turn.Transcript
	}
	if entry.Tool != "copilot" || !filepath.IsLocal(entry.SessionID) {
		return ""
	}
	roots := l.Roots(entry.Tool)
	for _, root := range roots {
		path := filepath.Join(root, "session-state", entry.SessionID, "events.jsonl")
		if len(roots) == 1 {
			return path
		}
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
