package codebuff

import (
	"encoding/json"
	"path/filepath"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/scan"
)

// owner is the one Freebuff that an account may run. It rewrites its file every 30 s.
type owner struct {
	PID     int
	renewed time.Time
}

// asksToTakeOver reports whether a Freebuff that has had no prompt shows "Freebuff is already running".
func (f *finder) asksToTakeOver(view *reconcile.View, match scan.Match, root string) bool {
	o, err := f.owners.Load(filepath.Join(root, "freebuff-instance-owner.json"), fileio.Small, func(data []byte, modified time.Time) (owner, error) {
		o := owner{renewed: modified}
		err := json.Unmarshal(data, &o)
		return o, err
	})
	if f.tool != "freebuff" || err != nil || view.Now.Sub(o.renewed) > time.Minute {
		return false
	}
	other, alive := view.Processes.Get(o.PID)
	return alive && other.Start < match.Start
}
