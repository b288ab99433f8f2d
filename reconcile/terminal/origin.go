package terminal

import (
	"os"
)

// ownPlace returns the place of this process.
func (r request) ownPlace() place {
	self, _ := r.processes.Get(os.Getpid())
	return placeOf(r.processes, self.PID, self.TTY)
}
