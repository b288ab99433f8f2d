package logs

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"reconciler/observers/records"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// observeHooked reads the logs of the live sessions that hooks reported, and returns their pids too.
func (l *Observer) observeHooked(view *reconcile.View, entries []*records.Entry) ([]agent.Observation, map[int]bool) {
	var observations []agent.Observation
	hooked := map[int]bool{}
	for _, entry := range entries {
		tool := catalogue.Lookup(entry.Tool)
		live, err := view.Processes.Verify(entry.Process)
		path, format := l.logOf(tool, entry), formatOf(tool)
		if err != nil || entry.Fault != nil || path == "" || format.read == nil {
			continue
		}
		hooked[live.PID] = true
		r := l.follow(view, path, format.read)
		if format.correct != nil {
			r = format.correct(view, &entry.Record, r)
		}
		if r = r.after(view.Processes.StartedAt(live)); r.status.State == "" {
			continue
		}
		o := r.complete(entry.Observation(agent.Logs))
		// Hooks announce every turn, so a running turn in the log overrules only a hook's needs_input.
		if o.State == agent.Unknown || o.State == agent.Working && entry.State != agent.NeedsInput {
			o.UpdatedAt = earlier(o.UpdatedAt, entry.UpdatedAt)
		}
		observations = append(observations, o)
	}
	return observations, hooked
}

// logOf returns the log that the hooks named, or else the one that the catalogue describes.
func (l *Observer) logOf(tool *catalogue.Tool, entry *records.Entry) string {
	if filepath.IsAbs(entry.Turn.Transcript) {
		return entry.Turn.Transcript
	}
	if tool.Log.Path == "" || !filepath.IsLocal(entry.SessionID) {
		return ""
	}
	roots := l.Roots(entry.Tool)
	for _, root := range roots {
		path := filepath.Join(root, strings.ReplaceAll(tool.Log.Path, "{session}", entry.SessionID))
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
