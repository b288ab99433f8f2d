// Package reconcile is the pass, and the loop around it.
//
// A pass reads what is true now:
//
//	observe    every observer reports what it sees, concurrently, each with a timeout
//	validate   an observation needs a live process or a TTL, a folder, and a match in [allow]
//	merge      the observations of one agent become one row; the best source supplies the state
//	converge   the hooks and plugins that agents need are put in place (only in `once`)
//
// So the next pass corrects a missed event, a crash or a restart, and `who` needs no daemon.
// Validation and merging happen here, in the same way for every source. An [Observer] only reports,
// and this package names no tool.
//
// A pass uses the one before it in two ways. It caches what is costly to read again: a parsed file
// until it changes, and for up to 10 s an old process's name and folder, a resting agent's branch and
// expired jobs. And where a source, a file or a folder cannot be read, it keeps the last observation
// and validates that instead. An agent therefore leaves the list only on evidence that it has ended.
//
// The [Loop] runs passes. Its [Tracker] finds the states that have held long enough to be settled,
// and the transitions between them. A file event or a process's exit only asks for an early pass.
//
// This package imports no observer, installer or follower. The command wires them together.
package reconcile
