// Package scan finds the processes that run a catalogue tool. Several observers share it.
package scan

import (
	"slices"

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

// Except returns every process that runs a catalogue tool, but for some pids. They may be anyone's:
// see [process.Table.Mine].
func Except(table *process.Table, pids map[int]bool) ([]Match, error) {
	return matching(table, func(info process.Info) bool { return !pids[info.PID] })
}

// Of returns the processes of some tools. It spares reading the arguments of one with another tool's name.
func Of(table *process.Table, tools ...string) ([]Match, error) {
	matches, err := matching(table, func(info process.Info) bool {
		named := catalogue.ByProcessName(info.Name)
		return named == nil || slices.Contains(tools, named.Name)
	})
	return slices.DeleteFunc(matches, func(m Match) bool { return !slices.Contains(tools, m.Tool.Name) }), err
}

func matching(table *process.Table, wanted func(process.Info) bool) ([]Match, error) {
	all, err := table.Named(catalogue.MayBeTool)
	var matches []Match
	for _, info := range all {
		if !wanted(info) {
			continue
		}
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
