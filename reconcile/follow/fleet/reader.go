package fleet

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

type (
	// PassFunc makes one pass.
	PassFunc = func(context.Context, time.Time) reconcile.Snapshot
	// LoopFunc yields updates until its context ends.
	LoopFunc = func(context.Context) iter.Seq[reconcile.Update]
)

// Pass returns a pass that reads the fleet while the local one runs, and adds the other hosts.
func Pass(cfg *config.Config, local PassFunc) PassFunc {
	return func(ctx context.Context, now time.Time) reconcile.Snapshot {
		arrived := make(chan delta, 1)
		go func() { arrived <- read(ctx, cfg) }()
		snapshot := local(ctx, now)
		n := <-arrived
		lists := [][]agent.Agent{onHost(cfg.Fleet.Name(), snapshot.Agents)}
		for _, l := range n.listings {
			lists = append(lists, l.agents())
		}
		snapshot.Agents, snapshot.Ended = agent.Sorted(lists...), onHost(cfg.Fleet.Name(), snapshot.Ended)
		return n.addTo(snapshot, cfg.Fleet.Name())
	}
}

func read(ctx context.Context, cfg *config.Config) delta {
	all := newCache(cfg)
	ctx, cancel := all.firstReadContext(ctx, timeout)
	defer cancel()
	err := connected(ctx, cfg.Fleet, func(l *link) error { return all.watching(l, func(*watch) error { return nil }) })
	if err != nil {
		// A part of the fleet must not pass for the whole, and a late connection may still write to the first cache.
		none := newCache(cfg)
		none.fail(err)
		return none.delta()
	}
	return all.delta()
}

// longestRead limits the first read of a bucket whose entries keep arriving.
const longestRead = 30 * time.Second

var errTooSlow = errors.New("the bucket takes over 30 s to read: split the fleet by fleet.bucket, or use a faster link")

// firstReadContext ends if no entry has arrived within the limit. After the first entry, a large bucket
// or a slow link gets longer, and [watch.fill] notices a server that falls silent.
func (c *cache) firstReadContext(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	silent := time.AfterFunc(limit, func() {
		if !c.receiving.Load() {
			cancel(errTimeout)
		}
	})
	slow := time.AfterFunc(longestRead, func() { cancel(errTooSlow) })
	return ctx, func() {
		silent.Stop()
		slow.Stop()
		cancel(nil)
	}
}

func (n delta) addTo(snapshot reconcile.Snapshot, self string) reconcile.Snapshot {
	snapshot.Host, snapshot.Hosts = self, n.hosts
	snapshot.Errors = append(slices.Clone(snapshot.Errors), n.errors...)
	return snapshot
}

func onHost(name string, agents []agent.Agent) []agent.Agent {
	agents = slices.Clone(agents)
	for i := range agents {
		agents[i].Host = name
	}
	return agents
}

// Updates returns a loop that yields after each local update and each change in the fleet. Neither
// waits for the other, but for the first update, which holds the whole fleet or the reason why not.
func Updates(cfg *config.Config, local LoopFunc) LoopFunc {
	return func(ctx context.Context) iter.Seq[reconcile.Update] {
		return func(yield func(reconcile.Update) bool) { follow(ctx, cfg, local, yield) }
	}
}

func follow(ctx context.Context, cfg *config.Config, local LoopFunc, yield func(reconcile.Update) bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	all := newCache(cfg)
	go keepConnected(ctx, cfg.Fleet, func(l *link) error { return all.watching(l, (*watch).follow) }, all.fail)
	locals := relay(ctx, local(ctx))
	all.awaitFirstRead(ctx)

	view := newView(all.name)
	var changed <-chan struct{} // not before the first local update
	for {
		var here *reconcile.Update
		select {
		case <-ctx.Done():
			return
		case update := <-locals:
			here, changed = &update, all.changed
		case <-changed:
		case <-view.due():
		}
		if !yield(view.update(here, all.delta(), time.Now())) {
			return
		}
		time.Sleep(coalesce)
	}
}

// coalesce is the least time between two updates. Each lists the whole fleet, so changes that arrive
// together share one.
const coalesce = 50 * time.Millisecond

func relay(ctx context.Context, updates iter.Seq[reconcile.Update]) <-chan reconcile.Update {
	relayed := make(chan reconcile.Update)
	go func() {
		for update := range updates {
			select {
			case relayed <- update:
			case <-ctx.Done():
				return
			}
		}
	}()
	return relayed
}

// awaitFirstRead waits until the bucket has been read, or that has failed.
func (c *cache) awaitFirstRead(ctx context.Context) {
	ctx, cancel := c.firstReadContext(ctx, timeout)
	defer cancel()
	for !c.hasResult(nil) {
		select {
		case <-c.changed:
		case <-ctx.Done():
			c.hasResult(timeoutCause(ctx))
		}
	}
}

// hasResult reports whether a read has succeeded or failed. If neither, it records cause as the failure.
func (c *cache) hasResult(cause error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncState.now.IsZero() && c.syncState.err == nil {
		c.syncState.err = cause
		return false
	}
	return true
}
