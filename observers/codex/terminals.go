package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// terminal is a Codex process that shows a thread to a person.
type terminal struct {
	scan.Match
	dir     string
	started time.Time
	resumes bool
	// headless marks a run of one turn, such as `codex exec`.
	headless bool
	// usesRoot says that it has a file open in this CODEX_HOME, and so is no client of another's daemon.
	usesRoot bool
	// tempLock is the lock file in its temporary folder, if that is in this CODEX_HOME.
	tempLock string
	shows    *session
}

func newTerminal(table *process.Table, r root, match scan.Match) *terminal {
	args := table.Args(match.PID)
	command := scan.Subcommand(table, match)
	t := &terminal{
		Match: match, dir: scan.Dir(table, match), started: table.StartedAt(match.Info),
		resumes: slices.Contains(args, "resume"), headless: command == "exec" || command == "e" || command == "review",
	}
	for _, file := range table.OpenFiles(match.PID) {
		t.usesRoot = t.usesRoot || r.contains(file)
		if strings.HasPrefix(file, r.dir+"/tmp/") && filepath.Base(file) == ".lock" {
			t.tempLock = file
		}
	}
	return t
}

// currentDir is the folder of the thread that it shows, which /cd can make differ from its own.
func (t *terminal) currentDir() string { return cmp.Or(t.shows.dir, t.dir) }

// lastProcessChange returns when a Codex process last started or quit, or zero if that is not known.
// Each has a temporary folder beside those of the others.
func (t *terminal) lastProcessChange() time.Time {
	info, err := os.Stat(filepath.Dir(filepath.Dir(t.tempLock)))
	if t.tempLock == "" || err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func isDaemon(table *process.Table, holder scan.Match) bool {
	return holder.Role == catalogue.Server && slices.Contains(table.Args(holder.PID), "--managed-daemon")
}

// servesEditor reports whether a process is some other client's own server, such as an editor's.
// Its threads have no terminal to look for.
func servesEditor(table *process.Table, holder scan.Match) bool {
	return holder.Role == catalogue.Server && !isDaemon(table, holder)
}

// isTerminal reports whether a process is a session's own, and neither its launcher nor a fork that
// has yet to run its command.
func isTerminal(match scan.Match, processes []scan.Match) bool {
	return match.Role == catalogue.Session && !slices.ContainsFunc(processes, func(other scan.Match) bool {
		launches := other.Parent == match.PID && other.Role == catalogue.Session && other.Name != match.Name
		forkedFrom := other.PID == match.Parent && (other.Role != catalogue.Session || other.Name == match.Name)
		return launches || forkedFrom
	})
}

// findTerminals gives each session the terminal that shows it, if one does, and returns all terminals.
func findTerminals(table *process.Table, r root, processes []scan.Match, sessions []*session, now time.Time) []*terminal {
	var hosted []*session
	holders := map[int]*session{}
	for _, s := range sessions {
		switch shown := holders[s.holder.PID]; {
		case s.parent != "":
		case isDaemon(table, s.holder):
			hosted = append(hosted, s)
		// After /new, a process that runs its own threads has the old one loaded too.
		case s.holder.Role != catalogue.Server && (shown == nil || s.lastActive().After(shown.lastActive())):
			holders[s.holder.PID] = s
		}
	}
	var terminals, clients []*terminal
	for _, match := range processes {
		s := holders[match.PID]
		if s == nil && !isTerminal(match, processes) {
			continue
		}
		t := newTerminal(table, r, match)
		terminals = append(terminals, t)
		if s != nil {
			t.shows, s.terminal = s, t
		} else if !t.headless && !slices.Contains(table.Args(match.PID), "--no-daemon") {
			clients = append(clients, t)
		}
	}
	if len(hosted) > 0 {
		pair(clients, hosted, table.StartedAt(hosted[0].holder.Info), now)
		r.followSwitches(clients, hosted, now)
	}
	return terminals
}
