package notify

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// batchDelay is how long an alert waits for others of the same burst.
	batchDelay = 200 * time.Millisecond
	// minBatchInterval is the least time between two rounds of notices, so a drawn-out burst is grouped too.
	minBatchInterval = 2 * time.Second
	// maxUngrouped is how many alerts of a round get a notice each.
	maxUngrouped = 2
	// desktopTimeout bounds one exchange with the desktop.
	desktopTimeout = 5 * time.Second
)

// screen is the desktop's way to show a notice.
type screen interface {
	// show returns how to withdraw the notice, or nil if there is no way.
	show(ctx context.Context, n notice) (withdraw func(context.Context), err error)
	// available reports whether show can be expected to work.
	available(ctx context.Context) bool
	// ifUnseen says what to do about a notice that show took and nobody saw. It is "" where show would fail.
	ifUnseen() string
	close()
}

func newScreen(getenv func(string) string) screen {
	if runtime.GOOS == "darwin" {
		return newMacScreen(getenv)
	}
	return &bus{getenv: getenv}
}

// showAll shows alerts until the queue is closed and every notice of a prompt is withdrawn.
func (n *Notifier) showAll(ctx context.Context, screen screen) {
	defer screen.close()
	var withdrawals sync.WaitGroup
	defer withdrawals.Wait()
	var shownAt time.Time
	for first := range n.desktop {
		for _, alerts := range group(collect(first, n.desktop, max(batchDelay, minBatchInterval-time.Since(shownAt)))) {
			shownAt = time.Now()
			notice := noticeOf(alerts)
			withdraw, err := screen.show(ctx, notice)
			n.finish(ctx, Desktop, err, alerts...)
			if withdraw != nil && notice.stays {
				withdrawals.Go(func() {
					n.awaitAnswers(alerts)
					withdraw(ctx)
				})
			}
		}
	}
}

// awaitAnswers also returns when the notifier closes, since nothing could withdraw the notice later.
// The next daemon then shows it again. One that is killed leaves its notices for the user to dismiss.
func (n *Notifier) awaitAnswers(alerts []alert) {
	for _, a := range alerts {
		select {
		case <-a.open.Done():
		case <-n.closing:
			n.keep(a.deliveryTo(Desktop))
		}
	}
}

func collect(first alert, queue <-chan alert, wait time.Duration) []alert {
	for alerts, over := []alert{first}, time.After(wait); ; {
		select {
		case a, open := <-queue:
			if !open {
				return alerts
			}
			alerts = append(alerts, a)
		case <-over:
			return alerts
		}
	}
}

// group returns the alerts for each notice of a round, without the prompts that are answered by now.
func group(round []alert) [][]alert {
	var groups [][]alert
	for _, kinds := range [][]string{{needsInput}, {Conflict}, {Limited, ContextFull, Budget}, {Stuck}, {ChecksFailed}, {LimitLifted}, {completed, failed, died}} {
		sameKind := slices.DeleteFunc(slices.Clone(round), func(a alert) bool {
			return !slices.Contains(kinds, a.kind) || a.open.Err() != nil
		})
		if len(sameKind) > maxUngrouped {
			groups = append(groups, sameKind)
		} else {
			groups = slices.AppendSeq(groups, slices.Chunk(sameKind, 1))
		}
	}
	return groups
}
