package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/wake"
)

// PublishOnce publishes a snapshot that no heartbeat follows, so that the host soon counts as signed off.
// With no fleet it does nothing.
func PublishOnce(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot) error {
	if cfg.Fleet.URL == "" {
		return nil
	}
	entry := NewEntry(cfg, reconcile.Update{Snapshot: snapshot})
	entry.Final = true
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := connected(ctx, cfg.Fleet, func(l *link) error {
		w, err := newWriter(l)
		if err != nil {
			return err
		}
		return w.write(entry)
	})
	if err != nil {
		return fmt.Errorf("cannot publish to the fleet: %w", err)
	}
	return nil
}

// Publisher keeps this host's entry up to date. It holds only the latest, so an outage builds no
// backlog, and the network is never on a pass's path.
type Publisher struct {
	cfg     *config.Config
	log     *slog.Logger
	latest  atomic.Pointer[Entry]
	changed chan struct{}
	// online is held for as long as there is a link that could sign off.
	online  sync.Mutex
	closing chan struct{}
	stop    context.CancelFunc
	fault   atomic.Pointer[string] // as last logged
}

// NewPublisher starts connecting. Nothing is written before the first update.
func NewPublisher(cfg *config.Config, log *slog.Logger) *Publisher {
	ctx, stop := context.WithCancel(context.Background())
	p := &Publisher{cfg: cfg, log: log, changed: make(chan struct{}, 1), closing: make(chan struct{}), stop: stop}
	go keepConnected(ctx, cfg.Fleet, p.publish, p.failed)
	return p
}

// Follow takes the latest pass. It never blocks.
func (p *Publisher) Follow(update reconcile.Update) {
	entry := NewEntry(p.cfg, update)
	if old := p.latest.Swap(&entry); old == nil || !old.sameList(entry) {
		wake.Offer(p.changed)
	}
}

// Close signs off, if that can be done at once. Otherwise the host turns unreachable.
func (p *Publisher) Close() {
	close(p.closing)
	defer time.AfterFunc(time.Second, p.stop).Stop()
	p.online.Lock()
	defer p.online.Unlock()
	p.stop()
}

func (p *Publisher) publish(l *link) error {
	p.online.Lock()
	defer p.online.Unlock()
	w, err := newWriter(l)
	if err != nil {
		return err
	}
	for announced, contested := false, false; ; {
		select {
		case <-p.changed: // this write covers it
		default:
		}
		if entry := p.latest.Load(); entry != nil {
			if err := w.write(*entry); err != nil {
				return err
			}
			if !announced {
				p.fault.Store(nil)
				p.log.Info("publishing to the fleet", "host", entry.Host, "server", l.conn.ConnectedUrl())
			}
			if w.contested() && !contested {
				p.log.Warn("another machine publishes under this name; set fleet.host on one of them", "host", entry.Host)
			}
			announced, contested = true, w.contested()
		}
		select {
		case <-p.changed:
		case <-time.After(time.Duration(p.cfg.Fleet.Heartbeat)):
		case <-p.closing:
			farewell := NewEntry(p.cfg, reconcile.Update{})
			farewell.LeaseMillis, farewell.Final = 0, true
			return w.write(farewell)
		case <-l.ctx.Done():
			return l.ctx.Err()
		}
	}
}

// failed logs a cause once, however long the outage.
func (p *Publisher) failed(err error) {
	if err == nil { // it has signed off
		return
	}
	cause := err.Error()
	if old := p.fault.Swap(&cause); old == nil || *old != cause {
		p.log.Warn("cannot publish to the fleet; still trying", "error", cause)
	}
}
