package fleet

import (
	"context"
	"math"
	"net/netip"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
)

// Findings is what Inspect learned, step by step. After a step that failed, the rest is not set.
type Findings struct {
	Connect error
	Server  string // its address and version
	// Exposed says that a password or token crosses a network in the clear.
	Exposed bool

	Read      error
	Replicas  int
	Retention time.Duration
	// Used and Limit are the bucket's bytes. Limit is 0 if it has none.
	Used, Limit int64
	// Erasable says that the bucket allows roll-ups, with which any host can erase the others.
	Erasable bool
	// Seen has the hosts, and what is wrong with any.
	Seen reconcile.Snapshot
	// Published is how this host's own entry stands, or "" if there is none.
	Published reconcile.HostState
	ownSize   int // of that entry

	Write error
}

// Fits reports whether the bucket would take this host's entry. Near its limit, the server takes only
// an entry that replaces one at least as large.
func (f Findings) Fits(host string, value []byte) bool {
	const overhead = 160 // the most that the server adds: its record, the header and the bucket's name
	return f.Limit == 0 || len(value) <= f.ownSize || f.Used+int64(len(value)+len(Key(host))+overhead) <= f.Limit
}

// Inspect tries each thing that a host must be able to do, and changes nothing.
func Inspect(ctx context.Context, cfg *config.Config) Findings {
	all := newCache(cfg)
	ctx, cancel := all.firstReadContext(ctx, 2*timeout)
	defer cancel()
	found := make(chan Findings, 1)
	err := connected(ctx, cfg.Fleet, func(l *link) error {
		found <- inspect(l, all)
		return nil
	})
	if err != nil {
		return Findings{Connect: err}
	}
	return <-found
}

func inspect(l *link, all *cache) Findings {
	f := Findings{Server: l.conn.ConnectedUrl() + ", NATS " + l.conn.ConnectedServerVersion(), Exposed: l.exposed()}
	f.Read = l.explain(all.watching(l, func(w *watch) error {
		stream := w.began.Config
		f.Replicas, f.Retention, f.Erasable = stream.Replicas, stream.MaxAge, stream.AllowRollup
		f.Used, f.Limit = int64(w.began.State.Bytes), max(stream.MaxBytes, 0)
		f.Seen = all.delta().addTo(f.Seen, all.name)
		if own := all.hosts[all.name]; own != nil {
			f.Published, f.ownSize = own.state(all.syncState), len(own.value)
		}
		// No key is ever at this revision, so the server checks the permission and stores nothing.
		ctx, cancel := l.requestContext()
		defer cancel()
		if _, err := w.bucket.Update(ctx, Key(all.name), nil, math.MaxInt32<<16); !isRevisionConflict(err) {
			f.Write = l.explain(err)
		}
		return nil
	}))
	return f
}

func (l *link) exposed() bool {
	_, login, _ := l.config.URL.Split()
	_, notTLS := l.conn.TLSConnectionState()
	server, _ := netip.ParseAddrPort(l.conn.ConnectedAddr())
	return login != nil && notTLS != nil && !server.Addr().IsLoopback()
}
