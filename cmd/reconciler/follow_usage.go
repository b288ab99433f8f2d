package main

import (
	"context"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/enrich/usage"
)

// How long a pass waits for transcripts. A loop shows the rest in a later pass.
const (
	usageTimeoutOnce = 10 * time.Second
	usageTimeoutLoop = 100 * time.Millisecond
)

type passFunc = func(context.Context, time.Time) reconcile.Snapshot

// metered adds the step that reads usage, tasks and quotas to a pass, unless meter is nil.
func metered(meter *usage.Meter, timeout time.Duration, pass passFunc) passFunc {
	if meter == nil {
		return pass
	}
	return func(ctx context.Context, now time.Time) reconcile.Snapshot {
		snapshot := pass(ctx, now)
		meter.Fill(ctx, &snapshot, timeout)
		return snapshot
	}
}
