package logs

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// Open returns the files in some folders that a process has open, and whose names fit.
func Open(table *process.Table, pid int, folders []string, fits func(name string) bool) []string {
	var paths []string
	for _, folder := range folders {
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue
		}
		for _, file := range table.OpenFiles(pid) {
			if fits(filepath.Base(file)) && fileio.Within(folder, file) {
				paths = append(paths, file)
			}
		}
	}
	return paths
}

// maxRecent bounds the search for a log that its process does not keep open.
const maxRecent = 50

// Recent returns a path within each of a folder's newest entries, whose names begin with a time.
func Recent(folder, within string) []string {
	names, _ := fileio.Names(folder) // the process scan still lists an agent whose log is not found
	var paths []string
	for _, name := range names[max(0, len(names)-maxRecent):] {
		paths = append(paths, filepath.Join(folder, name, within))
	}
	return paths
}

// Candidates keeps the files that were written since a process started, the latest first. The only
// one that it has open needs no such stat.
func Candidates(paths []string, open bool, started time.Time) []string {
	if open && len(paths) == 1 {
		return paths
	}
	written := map[string]time.Time{}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		if err == nil {
			written[path] = info.ModTime()
		}
		return written[path].Before(started.Add(-ClockSlack))
	})
	slices.Reverse(paths) // of two with one time, the later name
	slices.SortStableFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths
}

// IsTerminal reports whether a process is the user's, and takes prompts at a terminal.
func IsTerminal(table *process.Table, match scan.Match) bool {
	return match.Role == catalogue.Session && match.TTY != "" && table.Mine(match.PID) && !match.Tool.IsHeadless(table.Args(match.PID))
}

// Unprompted is the observation of a terminal that waits for its first prompt.
func Unprompted(table *process.Table, match scan.Match) agent.Observation {
	return Reading{Status: Ended("")}.Complete(agent.Observation{
		Tool: match.Tool.Name, NativeID: scan.TerminalID(table, match), Process: process.Identity(match.Info),
		Details: agent.Details{Dir: table.Dir(match.PID)},
	})
}
