package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// probeEvery is how often a watcher reads the server's clock, and so learns that it still answers.
const probeEvery = 3 * time.Second

var errStalled = errors.New("the server has stopped sending changes")

// watch copies the bucket's writes into a cache.
type watch struct {
	link    *link
	cache   *cache
	bucket  jetstream.KeyValue
	updates <-chan jetstream.KeyValueEntry
	began   *jetstream.StreamInfo
	arrived uint64 // the latest revision
}

// watching fills the cache with what the bucket holds, and then calls use.
func (c *cache) watching(l *link, use func(*watch) error) error {
	bucket, info, err := l.open()
	if err != nil {
		return err
	}
	// When its context ends the library asks the server to delete its consumer, a right that hosts
	// need not have. So the connection closes first, and the server clears up by itself.
	ctx, cancel := context.WithCancel(context.WithoutCancel(l.ctx))
	defer cancel()
	defer l.conn.Close()
	giveUp := time.AfterFunc(timeout, cancel)
	refused := context.AfterFunc(l.ctx, cancel)
	watcher, err := bucket.WatchAll(ctx)
	refused()
	if !giveUp.Stop() {
		return errTimeout
	} else if err != nil {
		return err
	}
	// The library blocks on a full channel, and closes it once the connection is.
	defer func() {
		go func() {
			for range watcher.Updates() { //nolint:revive // draining
			}
		}()
	}()
	w := &watch{link: l, cache: c, bucket: bucket, updates: watcher.Updates(), began: info, arrived: info.State.LastSeq}
	if err := w.fill(); err != nil {
		return err
	}
	return use(w)
}

func (w *watch) fill() error {
	for {
		select {
		case stored, open := <-w.updates:
			if !open {
				return errStalled
			} else if stored == nil { // the mark after the values that were there
				w.cache.advance(w.began.TimeStamp, w.began.Config.MaxAge)
				return nil
			}
			w.take(stored)
		case <-time.After(timeout):
			return errStalled
		case <-w.link.ctx.Done():
			return w.link.ctx.Err()
		}
	}
}

func (w *watch) take(stored jetstream.KeyValueEntry) {
	w.arrived = max(w.arrived, stored.Revision())
	w.cache.take(stored)
}

// follow goes on until something fails. A probe's time counts only once the writes before it are in.
func (w *watch) follow() error {
	probes := time.NewTicker(probeEvery)
	defer probes.Stop()
	var awaited *jetstream.StreamInfo
	for {
		select {
		case stored := <-w.updates:
			if stored == nil {
				return errStalled
			}
			w.take(stored)
		case <-probes.C:
			if awaited != nil {
				return errStalled
			}
			var err error
			awaited, err = w.link.probe(w.bucket)
			if err != nil {
				return err
			}
			if !awaited.Created.Equal(w.began.Created) {
				return errors.New("the bucket was made anew")
			}
			probes.Reset(probeEvery)
		case <-w.link.ctx.Done():
			return w.link.ctx.Err()
		}
		if awaited != nil && w.arrived >= awaited.State.LastSeq {
			w.cache.advance(awaited.TimeStamp, awaited.Config.MaxAge)
			awaited = nil
		}
	}
}
