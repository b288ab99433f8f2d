package daemon

import (
	"log/slog"
	"sync/atomic"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/web"
	"reconciler/config"
	"reconciler/reconcile"
)

// pageRetry is how soon the service tries again to listen at an address that was in use.
const pageRetry = 10 * time.Second

// page serves the web page from the daemon's own updates, while [web] listen is set.
type page struct {
	backend atomic.Pointer[app.Backend] // set before each Configure
	log     *slog.Logger
	// announce gets the address at which it serves, or "" once it has stopped.
	announce func(address string)

	cfg     *config.Config
	server  *web.Server
	triedAt time.Time
	failure string // as last logged
}

func (p *page) Configure(cfg *config.Config) {
	if p.server != nil && (cfg.Web.Listen != p.cfg.Web.Listen || (cfg.Web.Cert == "") != (p.cfg.Web.Cert == "")) {
		p.Close(false)
	}
	p.cfg = cfg
	p.serve()
}

func (p *page) Follow(reconcile.Update) {
	if p.server == nil && time.Since(p.triedAt) > pageRetry {
		p.serve()
	}
}

func (p *page) Close(bool) {
	if p.server != nil {
		p.server.Close()
		p.server = nil
		p.announce("")
	}
}

func (p *page) serve() {
	if p.cfg.Web.Listen == "" {
		return
	}
	p.triedAt = time.Now()
	backend := web.NewBackend(p.backend.Load(), app.Query{Fleet: p.cfg.Web.Fleet && p.cfg.Fleet.URL != ""})
	var err error
	if p.server != nil {
		err = p.server.Configure(backend)
	} else {
		p.server, err = web.Listen(p.cfg.Web.Listen, backend)
		if err == nil {
			p.log.Info("serving the page", "address", p.server.Address())
			p.announce(p.server.Address())
		}
	}
	if err == nil {
		p.failure = ""
	} else if err.Error() != p.failure {
		p.failure = err.Error()
		p.log.Error("the page is not served as configured", "error", err)
	}
}
