package logs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// observeHooked reads the logs of the live sessions that hooks reported, and returns their pids too.
func (l *Observer) observeHooked(view *reconcile.View, entries []*records.Entry) ([]agent.Observation, map[int]bool) {
	var observations []agent.Observation
	hooked := map[int]bool{}
	for _, entry := range entries {
		tool := catalogue.Lookup(entry.Tool)
		live, err := view.Processes.Verify(entry.Process)
		path, format := l.logOf(view.Processes, tool, &entry.Record), l.Formats[entry.Tool]
		if err != nil || entry.Fault != nil || path == "" || format.Read == nil {
			continue
		}
		hooked[live.PID] = true
		r := l.Follow(view, path, format.Read)
		if format.Correct != nil {
			r = format.Correct(view, &entry.Record, r)
		}
		started := view.Processes.StartedAt(live)
		r = r.After(started)
		if r.Status.State == "" {
			continue
		}
		// A log that only has turns from before the process says nothing of the present one.
		if format.TellsAll != nil && format.TellsAll(tool, view.Processes.Args(live.PID)) && !r.Last.IsZero() {
			sessions := []Session{{Reading: r, ID: entry.SessionID}}
			if format.Subagents != nil {
				sessions = append(sessions, format.Subagents(l, view, path, started)...)
			}
			observations = append(observations, Combine(sessions).Observation(entry.Observation(agent.Logs)))
			continue
		}
		o := r.Complete(entry.Observation(agent.Logs))
		// Hooks announce every turn, so a running turn in the log overrules only a hook's needs_input.
		if o.State == agent.Unknown || o.State == agent.Working && entry.State != agent.NeedsInput {
			o.UpdatedAt = earlier(o.UpdatedAt, entry.UpdatedAt)
		}
		observations = append(observations, o)
	}
	return observations, hooked
}

// logOf returns the log that the hooks named, or else the one that the catalogue describes.
func (l *Observer) logOf(table *process.Table, tool *catalogue.Tool, record *records.Record) string {
	live, _ := table.Verify(record.Process)
	if filepath.IsAbs(record.Turn.Transcript) {
		return table.HostPath(live.PID, record.Turn.Transcript)
	}
	if tool.LogInRoot() == "" {
		return ""
	}
	roots := l.RootsOf(table, scan.Match{Info: live, Tool: tool})
	for _, root := range roots {
		path := l.Path(root, tool.LogInRoot(), record.SessionID)
		if _, err := os.Stat(path); err == nil || len(roots) == 1 {
			return path
		}
	}
	return ""
}

// RootsOf returns a tool's roots, and the one of its own that a process was started with.
func (l *Observer) RootsOf(table *process.Table, match scan.Match) []string {
	roots := l.Roots(match.Tool.Name)
	return slices.Concat(roots, scan.OtherRoots(table, []scan.Match{match}, roots))
}

// Path fills in a [catalogue.Tool.LogInRoot]. It returns "" if a * stands for no folder that has the session.
func (l *Observer) Path(root, pattern, session string) string {
	if !filepath.IsLocal(session) {
		return ""
	}
	parent, rest, isPattern := strings.Cut(pattern, "*/")
	fill := func(path string) string { return strings.ReplaceAll(path, "{session}", session) }
	if !isPattern {
		return filepath.Join(root, fill(pattern))
	}
	known := l.found.At(root + "\x00" + session)
	if path := known.Load(); path != nil {
		return *path
	}
	folders, _ := fileio.Names(filepath.Join(root, parent)) // without its log, a row still has its hooks or its process
	own, _, _ := strings.Cut(rest, "/")
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(root, parent, folder, fill(own))); err == nil {
			path := filepath.Join(root, parent, folder, fill(rest))
			known.Store(&path)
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
