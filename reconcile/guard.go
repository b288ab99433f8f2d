package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"
)

// guard runs calls that may hang, as any read can on a dead network mount. A goroutine in such a
// read cannot be stopped, so the guard abandons it, and starts no other for that key until it ends.
type guard[K comparable, V any] struct {
	mu      sync.Mutex
	running map[K]bool
}

type outcome[V any] struct {
	value V
	err   error
}

// Most calls take microseconds, and a goroutine each would cost more than they do. So a few workers
// share them, and only when those are slow does each call that is left get its own.
const (
	workers = 8
	slow    = 50 * time.Millisecond
)

// each calls f for every key side by side, and returns by the deadline with an outcome for each.
func (g *guard[K, V]) each(
	ctx context.Context, deadline time.Duration, keys []K, f func(context.Context, K) (V, error),
) map[K]outcome[V] {
	deadline = cmp.Or(deadline, defaultDeadline)
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	var mu sync.Mutex
	outcomes, queue, done := make(map[K]outcome[V], len(keys)), make(chan K, len(keys)), make(chan struct{})
	silent := outcome[V]{err: fmt.Errorf("no answer within %s", deadline)}
	for _, key := range keys {
		if outcomes[key] = silent; g.claim(key) {
			queue <- key
		}
	}
	close(queue)
	left := len(queue)
	if left == 0 {
		return outcomes
	}
	work := func() {
		for key := range queue {
			result := attempt(ctx, key, f)
			g.release(key)
			mu.Lock()
			if outcomes[key], left = result, left-1; left == 0 {
				close(done)
			}
			mu.Unlock()
		}
	}
	hire := func(n int) {
		for range min(n, len(queue)) {
			go work()
		}
	}
	hire(workers)
	defer time.AfterFunc(min(slow, deadline/2), func() { hire(len(keys)) }).Stop()
	select {
	case <-done:
		return outcomes
	case <-ctx.Done():
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(outcomes)
	}
}

func (g *guard[K, V]) claim(key K) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == nil {
		g.running = map[K]bool{}
	}
	free := !g.running[key]
	g.running[key] = true
	return free
}

func (g *guard[K, V]) release(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.running, key)
}

// attempt keeps a bug in one source from hiding the others.
func attempt[K, V any](ctx context.Context, key K, f func(context.Context, K) (V, error)) (result outcome[V]) {
	defer func() {
		if cause := recover(); cause != nil {
			result.err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	result.value, result.err = f(ctx, key)
	return result
}
