package fileio

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrHung is the cause when a call does not return in time, as on a dead network mount.
var ErrHung = errors.New("no answer")

// Guard runs calls that may hang. A goroutine in a hung system call cannot be stopped and keeps a
// thread, so the guard runs at most one call for each key. The zero value is ready for concurrent use.
type Guard[K comparable, V any] struct {
	running sync.Map // from K to *Call[V]
}

// Call is a function that a guard has started.
type Call[V any] struct {
	began time.Time
	done  chan struct{}
	value V
	err   error
}

// Start runs f in a goroutine, or returns the call that is still running for that key.
// A panic in f becomes its error.
func (g *Guard[K, V]) Start(key K, f func() (V, error)) *Call[V] {
	registered, running := g.running.LoadOrStore(key, &Call[V]{began: time.Now(), done: make(chan struct{})})
	call := registered.(*Call[V])
	if !running {
		go g.run(key, call, f)
	}
	return call
}

func (g *Guard[K, V]) run(key K, call *Call[V], f func() (V, error)) {
	defer func() {
		if cause := recover(); cause != nil {
			call.err = fmt.Errorf("internal error: %v", cause)
		}
		g.running.Delete(key)
		close(call.done)
	}()
	call.value, call.err = f()
}

// Wait returns the call's result, or ErrHung once the context ends or the call has run for timeout.
// For a call that has been hanging for longer than that, it returns at once.
func (c *Call[V]) Wait(ctx context.Context, timeout time.Duration) (V, error) {
	select {
	case <-c.done:
		return c.value, c.err
	default:
	}
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
	case <-time.After(timeout - time.Since(c.began)):
	}
	return *new(V), fmt.Errorf("%w within %s", ErrHung, timeout)
}
