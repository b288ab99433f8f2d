package scan

import (
	"time"

	"reconciler/reconcile/system/process"
)

// StartGrain is how far a process's start time, or a file's time, can be from the wall clock.
const StartGrain = 30 * time.Millisecond

// Children returns a process's children that started after a time. Where an agent does not say that
// an approval was granted, the command's process does.
func Children(table *process.Table, parent int, after time.Time) []process.Info {
	var children []process.Info
	all, _ := table.All() // the process scan reports a failure
	for _, info := range all {
		if info.Parent == parent && table.StartedAt(info).After(after) {
			children = append(children, info)
		}
	}
	return children
}
