package main

import (
	"context"
	"log/slog"
	"time"

	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/cmd/reconciler/internal/web"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/checkouts"
	"reconciler/reconcile/history"
)

// webBackend gives the page what the commands use.
func (f *followFlags) webBackend(ctx context.Context, cfg *config.Config) (*web.Backend, error) {
	follower, err := f.followerFor(ctx, cfg, nil)
	if err != nil {
		return nil, err
	}
	reader, jumper := checkouts.NewReader(cfg, follower.worktrees), follower.jumper(false)
	jumper.Terminals.Background = true
	// The other filters are about an agent as it is now.
	historyFilter := reconcile.Filter{Tools: follower.filter.Tools, Repos: follower.filter.Repos, Worktrees: follower.filter.Worktrees}
	return &web.Backend{
		Config: cfg, Filter: follower.filter, Pass: follower.pass, Updates: follower.updates,
		Inbox: follower.inbox, Control: newController(cfg), Jumper: jumper, Checkouts: reader,
		History: func(period history.Period, wanted func(history.Timeline) bool) (history.Report, error) {
			recorded := daemon.LastHeartbeat(cfg.Env) // it may be some seconds old
			if daemon.Find(cfg.Env).Recording(period.End) {
				recorded.LastPass = period.End
			}
			return history.Open(cfg.Env.StateDir()).Report(period, recorded.Recorded(), func(line history.Timeline) bool {
				row := agent.Agent{ID: line.ID, Tool: line.Tool, Worktree: line.Worktree}
				return wanted(line) && len(historyFilter.Select([]agent.Agent{row})) > 0
			})
		},
		Worktrees: func(ctx context.Context) checkouts.Report {
			now := time.Now()
			q := checkouts.Query{Presence: observePresence(ctx, cfg), UsedBefore: now.Add(-24 * time.Hour)}
			q.Dirs = append(addHistory(cfg, &q, now), q.Presence.Folders...)
			return reader.List(ctx, q)
		},
	}, nil
}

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
