package daemon

import (
	"runtime"
	"runtime/debug"
)

// Tune sets up the whole process for a long life that is spent mostly asleep.
func Tune() {
	// A pass is short system calls. More threads only spin for work, and each holds memory of its own.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(60) // the default lets a heap of 1 MiB grow to 4 between collections
}
