// Package scan finds the processes that run a catalogue tool. Several observers share it.
package scan

import (
	"reconciler/reconcile/process"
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
	if !catalogue.MayBeTool(info.Name) {
		return Match{}, false
	}
	tool, args := catalogue.Recognise(info.Name, table.Args(info.PID))
	if tool == nil {
		return Match{}, false
	}
	return Match{info, tool, tool.Process.Role(args)}, true
}

// Runs reports whether a process runs that tool, in any role.
func Runs(table *process.Table, pid int, tool *catalogue.Tool) bool {
	info, _ := table.Get(pid)
	match, ok := Recognise(table, info)
	return ok && match.Tool == tool
}

// All returns every process that runs a catalogue tool, whoever owns it: see [process.Table.Mine].
func All(table *process.Table) ([]Match, error) {
	all, err := table.Named(catalogue.MayBeTool)
	var matches []Match
	for _, info := range all {
		if match, ok := Recognise(table, info); ok {
			matches = append(matches, match)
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
