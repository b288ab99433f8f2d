// Package install keeps our hooks, plugins and launcher in place, and takes them away again.
//
// The catalogue, the toggles, the roots that exist and each tool's version give a list of targets:
// files, each with a pure function from what it holds to what it should hold. A [Plan] is the
// targets for which those differ. Dry runs, `doctor` and applying all read that one plan.
//
//	desired.go    the desired state: the targets that hooks.go, plugin.go and launcher.go make
//	planner.go    reads each target and compares; it writes nothing
//	plan.go       the result, as data
//	apply.go      holds the lock and makes a plan's changes, recording each in the ledger first
//	converge.go   plans and applies once, for a command
//	repair.go     plans and applies in a loop, for the daemon
//	switches.go   settings that keep a tool from running installed hooks; trust.go is Codex's part
//
// An [Owned] file is ours as a whole. A shared file is someone else's, and package edit changes
// only our entries in it. No tool is known here by name.
package install
