package wake

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// gather lets one change finish: a rewrite in place is a truncation and then a write.
	gather = 3 * time.Millisecond
	// burst is how many early passes may follow each other before they are spaced out.
	burst = 20
	// In a storm, passes take a fifth of the time, within these bounds on their spacing.
	stormShare             = 5
	minSpacing, maxSpacing = 40 * time.Millisecond, 500 * time.Millisecond
)

// pacer turns any number of requests into a bounded number of early passes.
type pacer struct {
	asked, wake chan struct{}
	took        atomic.Int64 // the latest pass's duration
	paidUntil   time.Time    // when the passes so far would have been due, had all been spaced out
}

func newPacer() *pacer { return &pacer{asked: make(chan struct{}, 1), wake: make(chan struct{}, 1)} }

func (p *pacer) ask() { Offer(p.asked) }

// Offer signals on a channel with room for one, unless a signal is already waiting.
func Offer(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func drain(signal <-chan struct{}) {
	select {
	case <-signal:
	default:
	}
}

// passBegins forgets the requests so far, since this pass will read what they were about.
func (p *pacer) passBegins() {
	drain(p.asked)
	drain(p.wake)
}

func (p *pacer) run(ctx context.Context, other <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.asked:
		case <-other:
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(p.delay(time.Now())):
			Offer(p.wake)
		}
	}
}

// delay books an early pass, and returns how long it must wait.
func (p *pacer) delay(now time.Time) time.Duration {
	spacing := min(max(stormShare*time.Duration(p.took.Load()), minSpacing), maxSpacing)
	if p.paidUntil.Before(now) {
		p.paidUntil = now
	}
	wait := min(max(p.paidUntil.Sub(now)-burst*spacing, gather), spacing)
	p.paidUntil = now.Add(min(p.paidUntil.Sub(now)+spacing, (burst+2)*spacing))
	return wait
}
