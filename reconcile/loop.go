package reconcile

import (
	"context"
	"iter"
	"time"
)

// maxBackoff bounds how far failures may stretch the time between passes.
const maxBackoff = 30 * time.Second

// Loop runs passes.
type Loop struct {
	// Pass makes one pass: [Pass.Run], or something around it.
	Pass func(ctx context.Context, now time.Time) Snapshot
	// Interval is read after each pass, so the receiver of the updates may change it.
	Interval time.Duration
	// Wake brings the next pass forward. It may be nil.
	Wake <-chan struct{}
}

// Updates yields an update for each pass until the context ends.
func (l *Loop) Updates(ctx context.Context) iter.Seq[Update] {
	return func(yield func(Update) bool) {
		var tracker Tracker
		failures := 0
		for {
			now := time.Now()
			snapshot := l.Pass(ctx, now)
			// A cancelled pass is incomplete, so it is not reported.
			if ctx.Err() != nil {
				return
			}
			if failedEntirely(snapshot) {
				failures++
			} else {
				failures = 0
			}
			update := tracker.Update(snapshot, now)
			update.Failures = failures
			if !yield(update) {
				return
			}
			wait := Backoff(l.Interval, failures)
			if !update.Pending.IsZero() {
				wait = min(wait, time.Until(update.Pending))
			}
			select {
			case <-ctx.Done():
				return
			case <-l.Wake:
			case <-time.After(wait):
			}
		}
	}
}

// failedEntirely picks the passes after which to back off. While any agent is listed, one failing
// source must not delay the others.
func failedEntirely(snapshot Snapshot) bool {
	return snapshot.SourceFailed() && len(snapshot.Agents) == 0
}

// Backoff returns the longest wait for the next pass, after that many [Update.Failures].
func Backoff(interval time.Duration, failures int) time.Duration {
	const doublings = 4
	return max(interval, min(interval<<min(max(failures-1, 0), doublings), maxBackoff))
}
