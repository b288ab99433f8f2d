package web

import (
	"bytes"
	"context"
	"sync"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/wake"
)

// feed runs one loop for all open pages, and none while no page is open.
type feed struct {
	mu       sync.Mutex
	backend  *Backend
	watchers map[chan struct{}]bool
	stop     context.CancelFunc  // nil while no loop runs
	latest   *reconcile.Snapshot // with this machine's agents
	list     []byte              // a List
	// readAt is when the latest pass ended, or else when the loop began. The next one is late after dueBy.
	readAt, dueBy time.Time
}

// passGrace is how long a pass may take before the page calls its list stale.
const passGrace = 8 * time.Second

// use moves a running loop to another backend.
func (f *feed) use(backend *Backend) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.backend = backend
	if f.stop != nil {
		f.stop()
		f.start()
	}
}

// watch returns a channel that tells when the list has changed, or false if there are too many watchers.
func (f *feed) watch() (changed chan struct{}, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.watchers) >= maxStreams {
		return nil, false
	}
	changed = make(chan struct{}, 1)
	if len(f.watchers) == 0 {
		f.watchers = map[chan struct{}]bool{}
		f.start()
	} else if f.list != nil {
		wake.Offer(changed)
	}
	f.watchers[changed] = true
	return changed, true
}

func (f *feed) unwatch(changed chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.watchers, changed)
	if len(f.watchers) == 0 {
		f.stop()
		f.stop, f.latest, f.list = nil, nil, nil
	}
}

func (f *feed) start() {
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	backend := f.backend
	f.noteRead(0)
	go func() {
		for update := range backend.Updates(ctx, backend.Query) {
			f.publish(ctx, update, encodeList(backend, update.Snapshot))
		}
	}()
}

func (f *feed) publish(ctx context.Context, update reconcile.Update, next []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	f.latest = &update.Snapshot
	wasLate := false
	if !update.RemoteOnly {
		wasLate = time.Now().After(f.dueBy)
		f.noteRead(update.Failures)
	}
	if wasLate || !bytes.Equal(next, f.list) {
		f.list = next
		for changed := range f.watchers {
			wake.Offer(changed)
		}
	}
}

func (f *feed) noteRead(failures int) {
	f.readAt = time.Now()
	f.dueBy = f.readAt.Add(reconcile.Backoff(time.Duration(f.backend.Config.Interval), failures) + passGrace)
}

// staleSince returns when the list was read, in Unix milliseconds, if the next pass is late. Otherwise it returns 0.
func (f *feed) staleSince(now time.Time) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.After(f.dueBy) {
		return f.readAt.UnixMilli()
	}
	return 0
}

// current returns the latest pass and its list, or nil while there is none.
func (f *feed) current() (*reconcile.Snapshot, []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest, f.list
}
