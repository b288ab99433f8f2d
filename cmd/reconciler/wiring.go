package main

import (
	"os"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/system/worktree"
)

// newPass returns the read-only pass that every command shares.
func newPass(cfg *config.Config) *reconcile.Pass {
	return newPassWith(cfg, inbox.Open(cfg.Env.StateDir()))
}

// newPassWith is newPass for a command that also changes the inbox.
func newPassWith(cfg *config.Config, box *inbox.Inbox) *reconcile.Pass {
	host, _ := os.Hostname()
	return &reconcile.Pass{
		Host:      host,
		Observers: observers.All(cfg, version),
		Allow:     reconcile.Allow(cfg.Allow),
		Worktrees: worktree.NewResolver(cfg.Env),
		Annotate:  box.Apply,
	}
}
