// Package scan finds the processes that run a catalogue tool. Observers and followers share it.
package scan

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// Match is a process that runs a catalogue tool.
type Match struct {
	process.Info
	Tool *catalogue.Tool
	Role catalogue.Role
}

// Recognise reports which tool a process runs, if any.
func Recognise(table *process.Table, info process.Info) (Match, bool) {
	if !mayBeTool(info.Name) {
		return Match{}, false
	}
	tool, args := commandOf(table, info)
	if tool == nil {
		return Match{}, false
	}
	return Match{info, tool, RoleOf(tool.Process, args)}, true
}

func commandOf(table *process.Table, info process.Info) (*catalogue.Tool, []string) {
	name := info.Name
	if name == sharedLink { // Linux names a process after the link, and macOS after its target
		target, _ := os.Readlink("/proc/" + strconv.Itoa(info.PID) + "/exe")
		name = path.Base(strings.TrimSuffix(target, " (deleted)"))
	}
	return parseCommand(name, table.Args(info.PID))
}

// Runs reports whether a process runs that tool, in any role.
func Runs(table *process.Table, pid int, tool *catalogue.Tool) bool {
	info, _ := table.Get(pid)
	match, ok := Recognise(table, info)
	return ok && match.Tool == tool
}

// Of returns the processes of some tools or, with none named, of all. They may be anyone's: see
// [process.Table.Mine].
func Of(table *process.Table, tools ...string) ([]Match, error) {
	return OfExcept(table, nil, tools...)
}

// OfExcept is Of without some pids, which it then need not read.
func OfExcept(table *process.Table, except map[int]bool, tools ...string) ([]Match, error) {
	wanted := func(tool *catalogue.Tool) bool { return len(tools) == 0 || slices.Contains(tools, tool.Name) }
	names, err := table.Names()
	var matches []Match
	for _, p := range names {
		if except[p.PID] || !mayBeTool(p.Name) {
			continue
		}
		// A process with another tool's name is not worth reading.
		if named := byProcessName(p.Name); named != nil && !wanted(named) {
			continue
		}
		if info, alive := table.Get(p.PID); alive {
			if match, ok := Recognise(table, info); ok && wanted(match.Tool) {
				matches = append(matches, match)
			}
		}
	}
	return matches, err
}

// Launcher returns the outermost of the processes that started a match on the user's behalf, or the
// match itself. An agent that is nested in another has a shell in between, or another terminal.
func Launcher(table *process.Table, match Match) Match {
	outermost := match
	for info := range table.Lineage(match.Parent) {
		parent, ok := Recognise(table, info)
		if !ok || parent.Tool != match.Tool || parent.TTY != match.TTY || parent.Role != match.Role {
			break
		}
		outermost = parent
	}
	return outermost
}

// TerminalID returns the native id that the process scan gives a match: that of its launcher.
func TerminalID(table *process.Table, match Match) string {
	return process.Identity(Launcher(table, match).Info).NativeID()
}
