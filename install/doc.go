// Package install keeps our hooks, plugins and launcher in place, and takes them away again.
//
// The catalogue, the toggles, the roots that exist and each tool's version give a list of targets:
// files, each with a pure function from what it holds to what it should hold. A [Plan] is the
// targets for which those differ. Dry runs, `doctor` and applying all read that one plan.
//
//	desired.go    which targets there are; hooks.go, plugin.go and launcher.go make them
//	plan.go       reads each target and compares; it writes nothing
//	apply.go      takes the lock and makes the changes, noting each in the ledger beforehand
//	repair.go     the same in a loop, with patience for other writers
//	switches.go   what keeps a tool from running hooks that are installed; trust.go is Codex's part
//
// An [Owned] file is ours as a whole. A shared file is someone else's, and package edit changes
// only our entries in it. No tool is known here by name.
package install
