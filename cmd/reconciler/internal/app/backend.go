// Package app is the one backend under the commands, `watch`, the web page, MCP and the daemon. It
// wires the pass to what enriches its snapshots, selects agents, makes the reports and does the actions.
// It prints nothing.
package app

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/enrich/pulls"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/terminal"
	"reconciler/reconcile/system/worktree"
)

// Backend reads and acts under one config. It is safe for concurrent use.
type Backend struct {
	Config  *config.Config
	Version string
	// Pass is kept, since it knows which sources hang and what they last reported.
	Pass    *reconcile.Pass
	Control *control.Controller
	// Feed is set in the daemon. [Backend.Updates] then takes the daemon's updates, and runs no loop.
	Feed *Feed
	// RefreshElsewhere is set by a command that exits before GitHub could answer. It gets the checkouts
	// whose pull requests are due, and must not wait.
	RefreshElsewhere func(cfg *config.Config, due []agent.Worktree)

	inbox     *inbox.Inbox
	sessions  *sessions.Store
	terminals *terminal.Labeller
	meter     func() *usage.Meter // made at its first use
	tracker   func() *conversation.Tracker
	pulls     func() *pulls.Reader
}

// New returns the backend for a config. version is reconciler's.
func New(cfg *config.Config, version string) *Backend {
	host, _ := os.Hostname()
	resolver := worktree.NewResolver(cfg.Env)
	return &Backend{
		Config: cfg, Version: version,
		Pass: &reconcile.Pass{
			Host:      host,
			Observers: observers.All(cfg, version),
			Allow:     reconcile.Allow(cfg.Allow),
			Worktrees: resolver,
		},
		Control:   observers.Controller(cfg, version),
		inbox:     inbox.Open(cfg.Env.StateDir()),
		sessions:  sessions.NewStore(cfg.Env.StateDir()),
		terminals: &terminal.Labeller{Env: cfg.Env},
		tracker: sync.OnceValue(func() *conversation.Tracker {
			return &conversation.Tracker{Config: cfg, Readers: observers.Conversations(cfg)}
		}),
		pulls: sync.OnceValue(func() *pulls.Reader { return pulls.NewReader(cfg.Env, resolver) }),
		meter: sync.OnceValue(func() *usage.Meter { return usage.NewMeter(cfg, observers.UsageFormats(cfg)) }),
	}
}

// Reconfigured returns a backend for another config, which continues from this one's last pass. For an
// equal config it returns the same backend.
func (b *Backend) Reconfigured(cfg *config.Config) *Backend {
	if reflect.DeepEqual(cfg, b.Config) {
		return b
	}
	next := New(cfg, b.Version)
	next.Pass.Inherit(b.Pass)
	next.Feed = b.Feed
	return next
}

// CheckoutReader returns a reader of git checkouts that has cached nothing yet.
func (b *Backend) CheckoutReader() *checkouts.Reader {
	return checkouts.NewReader(b.Config, b.Pass.Worktrees)
}

// InvalidError is a request that is wrong in itself, whatever the agents' states are.
type InvalidError struct{ error }

// Unwrap returns the cause.
func (e InvalidError) Unwrap() error { return e.error }

func invalidf(format string, args ...any) error { return InvalidError{fmt.Errorf(format, args...)} }

// IsInvalid reports whether an error is the caller's mistake: bad usage for a command, a bad request for the page.
func IsInvalid(err error) bool {
	_, invalid := errors.AsType[InvalidError](err)
	return invalid || errors.Is(err, control.ErrInvalid)
}
