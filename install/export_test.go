package install

import "time"

// SetClock has a repairer read the time from now.
func (r *Repairer) SetClock(now func() time.Time) { r.now = now }
