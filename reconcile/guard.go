package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// guard runs calls that may hang, as any read can on a dead network mount. A goroutine in such a
// read cannot be stopped, so the guard abandons it, and starts no other for that key until it ends.
type guard[K comparable, V any] struct {
	running sync.Map
}

type outcome[V any] struct {
	value V
	err   error
}

// each calls f for every key side by side, and returns by the deadline with an outcome for each.
func (g *guard[K, V]) each(
	ctx context.Context, deadline time.Duration, keys []K, f func(context.Context, K) (V, error),
) map[K]outcome[V] {
	deadline = cmp.Or(deadline, DefaultDeadline)
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	type answer struct {
		key K
		outcome[V]
	}
	answers := make(chan answer, len(keys))
	outcomes := make(map[K]outcome[V], len(keys))
	silent := outcome[V]{err: fmt.Errorf("no answer within %s", deadline)}
	started := 0
	for _, key := range keys {
		outcomes[key] = silent
		if _, stuck := g.running.LoadOrStore(key, true); stuck {
			continue
		}
		started++
		go func() {
			result := attempt(ctx, key, f)
			g.running.Delete(key)
			answers <- answer{key, result}
		}()
	}
	for ; started > 0; started-- {
		select {
		case a := <-answers:
			outcomes[a.key] = a.outcome
		case <-ctx.Done():
			return outcomes
		}
	}
	return outcomes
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
