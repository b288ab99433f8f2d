package daemon

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/wake"
)

// A Follower takes the result of each pass. It lives as long as the daemon, so a reload loses none
// of its state. Its methods are never called concurrently. The loop waits for Configure and Follow,
// so a follower that can block is wrapped in [inBackground].
type Follower interface {
	// Configure is called before the first Follow, and after each reload. The config may turn the
	// follower off.
	Configure(cfg *config.Config)
	// Follow must not modify the update, which all followers share.
	Follow(update reconcile.Update)
	// Close is the last call. With handover set, another daemon is about to continue the work.
	Close(handover bool)
}

// closeTimeout limits the wait for the followers at the end, since a write to a dead mount never returns.
const closeTimeout = 2500 * time.Millisecond

type followers []Follower

func (all followers) Configure(cfg *config.Config) {
	for _, f := range all {
		f.Configure(cfg)
	}
}

func (all followers) Follow(update reconcile.Update) {
	for _, f := range all {
		f.Follow(update)
	}
}

func (all followers) Close(handover bool) {
	closed := make(chan struct{}, len(all))
	for _, f := range all {
		go func() {
			f.Close(handover)
			closed <- struct{}{}
		}()
	}
	timeout := time.After(closeTimeout)
	for range all {
		select {
		case <-closed:
		case <-timeout:
			return
		}
	}
}

// maxBacklog limits the transitions that wait for a background follower. The oldest are dropped.
const maxBacklog = 10_000

// background runs a follower on its own goroutine. While the follower is busy, the updates that
// arrive are merged into one: the latest snapshot, with the changes of all.
type background struct {
	follower    Follower
	ready, done chan struct{}

	mu     sync.Mutex
	cfg    *config.Config
	update *reconcile.Update
}

func inBackground(follower Follower) Follower {
	b := &background{follower: follower, ready: make(chan struct{}, 1), done: make(chan struct{})}
	go b.run()
	return b
}

func (b *background) run() {
	defer close(b.done)
	for range b.ready {
		b.mu.Lock()
		cfg, update := b.cfg, b.update
		b.cfg, b.update = nil, nil
		b.mu.Unlock()
		if cfg != nil {
			b.follower.Configure(cfg)
		}
		if update != nil {
			b.follower.Follow(*update)
		}
	}
}

func (b *background) Configure(cfg *config.Config) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cfg = cfg
	wake.Offer(b.ready)
}

func (b *background) Follow(update reconcile.Update) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.update != nil {
		update = merged(*b.update, update)
	}
	b.update = &update
	wake.Offer(b.ready)
}

// merged returns the later of two updates, with the changes of both. It modifies neither.
func merged(earlier, later reconcile.Update) reconcile.Update {
	backlog := slices.Concat(earlier.Transitions, later.Transitions)
	renamed, lastRows := map[agent.Key]agent.Key{}, map[agent.Key]agent.Agent{}
	for from, to := range earlier.Renamed {
		renamed[from] = cmp.Or(later.Renamed[to], to)
	}
	maps.Copy(renamed, later.Renamed)
	maps.DeleteFunc(renamed, func(from, to agent.Key) bool { return from == to })
	maps.Copy(lastRows, earlier.LastRows)
	maps.Copy(lastRows, later.LastRows)
	if len(backlog) > maxBacklog {
		backlog, renamed, lastRows = backlog[len(backlog)-maxBacklog:], later.Renamed, later.LastRows
	}
	later.First, later.Actions = earlier.First, slices.Concat(earlier.Actions, later.Actions)
	later.Transitions, later.Renamed, later.LastRows = backlog, renamed, lastRows
	return later
}

func (b *background) Close(handover bool) {
	close(b.ready)
	<-b.done
	b.follower.Close(handover)
}
