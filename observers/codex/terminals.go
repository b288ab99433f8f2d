package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/process"
	"reconciler/reconcile/scan"
	"reconciler/resources/catalogue"
)

// terminal is a Codex process that shows a thread to a person.
type terminal struct {
	scan.Match
	dir     string
	started time.Time
	resumes bool
	// usesRoot says that it has a file open in this CODEX_HOME, and so is no client of another's daemon.
	usesRoot bool
	shows    *session
}

func newTerminal(table *process.Table, r root, match scan.Match) *terminal {
	args := table.Args(match.PID)
	return &terminal{
		Match: match, dir: workingDir(table.Dir(match.PID), args), started: table.StartedAt(match.Info),
		resumes: slices.Contains(args, "resume"), usesRoot: slices.ContainsFunc(table.OpenFiles(match.PID), r.contains),
	}
}

// workingDir honours -C, with which the process itself stays where it was started.
func workingDir(cwd string, args []string) string {
	for i, arg := range args {
		var dir string
		switch {
		case arg == "--":
			return cwd
		case (arg == "-C" || arg == "--cd") && i+1 < len(args):
			dir = args[i+1]
		case strings.HasPrefix(arg, "--cd="):
			dir = arg[len("--cd="):]
		case strings.HasPrefix(arg, "-C"):
			dir = strings.TrimPrefix(arg[len("-C"):], "=")
		default:
			continue
		}
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(cwd, dir)
		}
		// What is no folder was not that flag, and may be part of a prompt.
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return filepath.Clean(dir)
		}
	}
	return cwd
}

func isDaemon(table *process.Table, holder scan.Match) bool {
	return holder.Role == catalogue.Server && slices.Contains(table.Args(holder.PID), "--managed-daemon")
}

// servesEditor reports whether a process is some other client's own server, such as an editor's.
// Its threads have no terminal to look for.
func servesEditor(table *process.Table, holder scan.Match) bool {
	return holder.Role == catalogue.Server && !isDaemon(table, holder)
}

// isClient reports whether a process that holds no thread may be showing one of the daemon's.
func isClient(table *process.Table, match scan.Match, processes []scan.Match) bool {
	runsItsOwn := func(arg string) bool { return slices.Contains([]string{"exec", "e", "review", "--no-daemon"}, arg) }
	isRelated := func(other scan.Match) bool {
		launches := other.Parent == match.PID && other.Role == catalogue.Session && other.Name != match.Name
		forkedFrom := other.PID == match.Parent && (other.Role != catalogue.Session || other.Name == match.Name)
		return launches || forkedFrom
	}
	return match.Role == catalogue.Session && !slices.ContainsFunc(table.Args(match.PID), runsItsOwn) &&
		!slices.ContainsFunc(processes, isRelated)
}

// findTerminals gives each session the terminal that shows it, if one does.
func findTerminals(table *process.Table, r root, processes []scan.Match, sessions []*session, now time.Time) {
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
	var clients []*terminal
	for _, match := range processes {
		if s := holders[match.PID]; s != nil {
			s.terminal = newTerminal(table, r, match)
		} else if len(hosted) > 0 && isClient(table, match, processes) {
			clients = append(clients, newTerminal(table, r, match))
		}
	}
	if len(hosted) > 0 {
		pair(clients, hosted, table.StartedAt(hosted[0].holder.Info), now)
	}
}
