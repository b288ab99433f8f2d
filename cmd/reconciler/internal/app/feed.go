package app

import (
	"context"
	"iter"
	"slices"
	"sync"

	"reconciler/reconcile"
)

// Feed hands the daemon's updates to the views that it serves, so that they need no loop of their own.
type Feed struct {
	// Wake asks the daemon for a pass.
	Wake func()

	mu    sync.Mutex
	views map[chan reconcile.Update]bool
}

// Watched reports whether any view is open.
func (f *Feed) Watched() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.views) > 0
}

// Publish never waits. A view that is behind gets only the latest update.
func (f *Feed) Publish(update reconcile.Update) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for view := range f.views {
		select {
		case <-view:
		default:
		}
		view <- update
	}
}

// updates enriches a copy of each update, so that what the daemon alerts and publishes does not depend
// on whether a view is open.
func (f *Feed) updates(ctx context.Context, extras []reconcile.Enricher) iter.Seq[reconcile.Update] {
	return func(yield func(reconcile.Update) bool) {
		view := make(chan reconcile.Update, 1)
		defer f.open(view)()
		for first := true; ; first = false {
			var update reconcile.Update
			select {
			case <-ctx.Done():
				return
			case update = <-view:
			}
			update.First, update.Agents, update.UsageErrors = first, slices.Clone(update.Agents), nil
			for _, enricher := range extras {
				enricher.Enrich(ctx, &update.Snapshot)
			}
			if !yield(update) {
				return
			}
		}
	}
}

func (f *Feed) open(view chan reconcile.Update) (closeView func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.views == nil {
		f.views = map[chan reconcile.Update]bool{}
	}
	f.views[view] = true
	f.Wake()
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.views, view)
	}
}
