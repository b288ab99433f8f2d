package process

import "fmt"

// Exits reports when any of a set of processes ends. It is for one goroutine.
type Exits struct {
	ended   func()
	kernel  exitWatcher
	watched map[int]func() // how to stop watching each
}

// NewExits returns a watch on no process yet. It calls ended from any goroutine.
func NewExits(ended func()) *Exits { return &Exits{ended: ended, watched: map[int]func(){}} }

// Watch replaces the set of processes. One that has already ended is reported at once, and once.
func (e *Exits) Watch(pids map[int]bool) (err error) {
	for pid, stop := range e.watched {
		if !pids[pid] {
			stop()
			delete(e.watched, pid)
		}
	}
	for pid := range pids {
		if e.watched[pid] != nil {
			continue
		}
		stop, refusal := e.kernel.watch(pid, e.ended)
		if refusal != nil {
			err = fmt.Errorf("watching for exits: %w", refusal)
			continue
		}
		e.watched[pid] = stop
	}
	return err
}

// Close ends all watching.
func (e *Exits) Close() {
	_ = e.Watch(nil) // only adding can fail
	e.kernel.close()
}
