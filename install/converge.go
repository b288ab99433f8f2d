package install

import (
	"context"
	"errors"
	"slices"
	"time"

	"reconciler/reconcile/system/fileio"
)

const (
	lockTimeout = 15 * time.Second
	// A file that was written within quietPeriod may be only half saved. An empty file gets longer,
	// since it has probably just been truncated.
	quietPeriod      = 100 * time.Millisecond
	quietPeriodEmpty = time.Second
	// writerTimeout bounds the wait for another program to finish with a file.
	writerTimeout = 3 * time.Second
)

// Converge plans a request and applies it. The plan that it returns lists the changes that were
// made and those that failed.
func (in *Installer) Converge(ctx context.Context, request Request) *Plan {
	plan := in.plan(ctx, request, true)
	if !plan.hasWork() {
		return plan
	}
	applier, err := newApplier(ctx, plan, lockTimeout)
	if err != nil {
		return plan.aborted(err)
	}
	defer applier.close()
	in.config = reloadToggles(in.config)

	// If another program writes a file first, the edit is planned again from the new content.
	var done []*Change
	for deadline := time.Now().Add(writerTimeout); ; time.Sleep(quietPeriod / 4) {
		plan = in.plan(ctx, request, true)
		lastTry := time.Now().After(deadline) || ctx.Err() != nil
		if !lastTry && slices.ContainsFunc(plan.Changes, (*Change).isRecentlyWritten) {
			continue
		}
		plan = applier.apply(plan, plan.Changes)
		if lastTry || !slices.ContainsFunc(plan.Changes, (*Change).lostRace) {
			break
		}
		done = append(done, slices.DeleteFunc(plan.Changes, func(c *Change) bool { return !c.done })...)
	}
	plan.Changes = append(done, plan.Changes...)
	in.config = plan.Config
	return plan
}

func (c *Change) isRecentlyWritten() bool {
	if c.target.owned || c.Tool == configTool {
		return false
	}
	age := time.Since(time.Unix(0, c.stamp.Modified)).Abs() // a file server's clock may be ahead
	return age < quietPeriod || c.stamp.Size == 0 && age < quietPeriodEmpty
}

func (c *Change) lostRace() bool { return errors.Is(c.Err, fileio.ErrChanged) }
