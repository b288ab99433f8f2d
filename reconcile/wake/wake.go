// Package wake brings a loop's next pass forward when a file changes or a process ends.
//
// An event never says what happened, so a lost one costs only time: polling remains the source of
// truth, and is all that is left where the system refuses watches.
package wake

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/system/process"
)

// Updates is loop.Updates, with an early pass after a change in a snapshot's Folders, the exit of
// one of its agents, or a value on loop.Wake. refused, which may be nil, is called from the loop's
// goroutine when a watch cannot be set, and again whenever the reason changes. It gets nil once
// everything is watched again.
func Updates(ctx context.Context, loop *reconcile.Loop, refused func(error)) iter.Seq[reconcile.Update] {
	return func(yield func(reconcile.Update) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		pacer := newPacer()
		go pacer.run(ctx, loop.Wake)
		files, exits := backgroundFiles{files: NewFiles(pacer.ask)}, process.NewExits(pacer.ask)
		defer files.close()
		defer exits.Close()

		var reported error
		woken := reconcile.Loop{Interval: loop.Interval, Wake: pacer.wake}
		woken.Pass = func(ctx context.Context, now time.Time) reconcile.Snapshot {
			pacer.passBegins()
			snapshot := loop.Pass(ctx, now)
			pacer.took.Store(int64(snapshot.Took))
			err := errors.Join(files.watch(pathsOf(snapshot)), exits.Watch(pids(snapshot)))
			if refused != nil && fmt.Sprint(err) != fmt.Sprint(reported) {
				reported = err
				refused(err)
			}
			return snapshot
		}
		for update := range woken.Updates(ctx) {
			if !yield(update) {
				return
			}
			woken.Interval = loop.Interval
		}
	}
}

// pids returns every process that belongs to an agent on this host.
func pids(snapshot reconcile.Snapshot) map[int]bool {
	pids := make(map[int]bool, len(snapshot.Agents))
	for _, a := range snapshot.Agents {
		for _, pid := range a.PIDs {
			pids[pid] = true
		}
	}
	return pids
}
