package wake

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// debounce lets one change finish: a rewrite in place is a truncation and then a write.
	debounce = 3 * time.Millisecond
	// burst is how many early passes may follow each other before they are spaced out.
	burst = 20
	// Under a flood of events, passes take a fifth of the time, within these bounds on their spacing.
	spacingFactor          = 5
	minSpacing, maxSpacing = 40 * time.Millisecond, 500 * time.Millisecond
)

// pacer turns any number of requests into a bounded number of early passes.
type pacer struct {
	asked, wake   chan struct{}
	took          atomic.Int64 // the latest pass's duration
	reservedUntil time.Time    // when the passes so far would have been due, had all been spaced out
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

// delay reserves an early pass, and returns how long it must wait.
func (p *pacer) delay(now time.Time) time.Duration {
	spacing := min(max(spacingFactor*time.Duration(p.took.Load()), minSpacing), maxSpacing)
	if p.reservedUntil.Before(now) {
		p.reservedUntil = now
	}
	wait := min(max(p.reservedUntil.Sub(now)-burst*spacing, debounce), spacing)
	p.reservedUntil = now.Add(min(p.reservedUntil.Sub(now)+spacing, (burst+2)*spacing))
	return wait
}
