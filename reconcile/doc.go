// Package reconcile is the pass, and the loop around it.
//
// A pass reads what is true now, and depends on no pass before it:
//
//	observe    every source says what it sees, side by side, each with a deadline
//	validate   a claim must be backed by a live process or a TTL, a folder, and [allow]
//	merge      the observations of one agent become one row; the best source supplies the state
//	converge   the hooks and plugins that agents need are put in place (once and run only)
//
// So a missed event, a crash or a restart is mended by the next pass, and `who` needs no daemon.
// Validation and merging happen here, for every source alike; an [Observer] only reports.
//
// The [Loop] runs passes and adds the one thing that needs a memory: which states have held long
// enough to be settled, and so what the transitions are. A file event or a process's exit never
// says what happened. It only asks for the next pass early.
//
// This package imports no observer, no installer and nothing that follows a pass. The command
// wires them together.
package reconcile
