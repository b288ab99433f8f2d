package main

import (
	"context"
	"log/slog"
	"time"

	"reconciler/cmd/reconciler/internal/web"
	"reconciler/config"
	"reconciler/reconcile"
)

// pageRetry is how soon the service tries again to listen at an address that was in use.
const pageRetry = 10 * time.Second

// servicePage is the daemon's follower that serves the page while [web] listen is set.
type servicePage struct {
	flags *followFlags
	log   *slog.Logger

	cfg     *config.Config
	server  *web.Server
	triedAt time.Time
	failure string // as last logged
}

func (p *servicePage) Configure(cfg *config.Config) {
	if p.server != nil && (cfg.Web.Listen != p.cfg.Web.Listen || (cfg.Web.Cert == "") != (p.cfg.Web.Cert == "")) {
		p.Close(false)
	}
	p.cfg = cfg
	p.serve()
}

func (p *servicePage) Follow(reconcile.Update) {
	if p.server == nil && time.Since(p.triedAt) > pageRetry {
		p.serve()
	}
}

func (p *servicePage) Close(bool) {
	if p.server != nil {
		p.server.Close()
		p.server = nil
	}
}

func (p *servicePage) serve() {
	if p.cfg.Web.Listen == "" {
		return
	}
	p.triedAt, p.flags.fleet = time.Now(), p.cfg.Web.Fleet && p.cfg.Fleet.URL != ""
	backend, err := p.flags.webBackend(context.Background(), p.cfg)
	switch {
	case err != nil:
	case p.server != nil:
		err = p.server.Configure(backend)
	default:
		if p.server, err = web.Listen(p.cfg.Web.Listen, backend); err == nil {
			p.log.Info("serving the page", "address", p.server.Address())
		}
	}
	if err == nil {
		p.failure = ""
	} else if err.Error() != p.failure {
		p.failure = err.Error()
		p.log.Error("the page is not served as configured", "error", err)
	}
}
