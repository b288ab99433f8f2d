package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"reflect"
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
	ctx, cancel := context.WithTimeout(ctx, timeout)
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
// backlog, and a pass never waits for the network.
type Publisher struct {
	log       *slog.Logger
	report    func(fault string)
	cfg       *config.Config
	published published
	reported  string
	session   *session // nil while the fleet is off
}

// NewPublisher returns a publisher that is off until it is configured. From Follow, it reports why it
// cannot publish whenever that changes, and "" once it can.
func NewPublisher(log *slog.Logger, report func(fault string)) *Publisher {
	return &Publisher{log: log, report: report}
}

// Configure applies [fleet]. It reconnects only if a setting other than repos has changed, and signs
// off only if the host leaves the fleet, its bucket or its name.
func (p *Publisher) Configure(cfg *config.Config) {
	p.cfg = cfg
	settings := cfg.Fleet
	settings.Repos = nil
	if old := p.session; old != nil {
		if reflect.DeepEqual(old.settings, settings) {
			return
		}
		p.session = nil
		go old.close(settings.URL == "" || settings.Bucket != old.settings.Bucket || settings.Name() != old.settings.Name())
	}
	if settings.URL != "" {
		ctx, stop := context.WithCancel(context.Background())
		p.session = &session{settings: settings, log: p.log, changed: make(chan struct{}, 1), closing: make(chan struct{}), stop: stop}
		go keepConnected(ctx, settings, p.session.publish, p.session.failed)
	}
}

// Follow takes the latest pass. It never blocks.
func (p *Publisher) Follow(update reconcile.Update) {
	if fault := p.fault(); fault != p.reported {
		p.reported = fault
		p.report(fault)
	}
	if p.session == nil {
		return
	}
	entry := p.published.entry(p.cfg, update)
	if old := p.session.latest.Swap(&entry); old == nil || !old.sameList(entry) {
		wake.Offer(p.session.changed)
	}
}

func (p *Publisher) fault() string {
	if p.session == nil {
		return ""
	}
	return *cmp.Or(p.session.fault.Load(), new(""))
}

// Close signs off, except in a handover: the entry then stays until the next daemon replaces it.
func (p *Publisher) Close(handover bool) {
	if p.session != nil {
		p.session.close(!handover)
	}
}

// session publishes with one set of settings, over one link after another.
type session struct {
	settings config.Fleet
	log      *slog.Logger
	latest   atomic.Pointer[Entry]
	changed  chan struct{}
	// online is held for as long as there is a link that could sign off.
	online  sync.Mutex
	closing chan struct{}
	stop    context.CancelFunc
	fault   atomic.Pointer[string] // as last logged
}

// close waits up to a second to sign off. If that fails, the host becomes unreachable.
func (s *session) close(signOff bool) {
	if signOff {
		close(s.closing)
		defer time.AfterFunc(time.Second, s.stop).Stop()
		s.online.Lock()
		defer s.online.Unlock()
	}
	s.stop()
}

func (s *session) publish(l *link) error {
	s.online.Lock()
	defer s.online.Unlock()
	w, err := newWriter(l)
	if err != nil {
		return err
	}
	for announced, contested := false, false; ; {
		select {
		case <-s.changed: // this write covers it
		default:
		}
		if entry := s.latest.Load(); entry != nil {
			if err := w.write(*entry); err != nil {
				return err
			}
			if !announced {
				s.fault.Store(nil)
				s.log.Info("publishing to the fleet", "host", entry.Host, "server", l.conn.ConnectedUrl())
			}
			if w.contested() && !contested {
				s.log.Warn("another machine publishes under this name; set fleet.host on one of them", "host", entry.Host)
			}
			announced, contested = true, w.contested()
		}
		select {
		case <-s.changed:
		case <-time.After(time.Duration(s.settings.Heartbeat)):
		case <-s.closing:
			last := s.latest.Load()
			if last == nil {
				return nil
			}
			return w.write(Entry{Version: 1, Host: last.Host, Machine: last.Machine, Final: true, Agents: []Row{}})
		case <-l.ctx.Done():
			return l.ctx.Err()
		}
	}
}

// failed logs a cause once, however long the outage.
func (s *session) failed(err error) {
	if err == nil { // it has signed off
		return
	}
	cause := err.Error()
	if old := s.fault.Swap(&cause); old == nil || *old != cause {
		s.log.Warn("cannot publish to the fleet; still trying", "error", cause)
	}
}
