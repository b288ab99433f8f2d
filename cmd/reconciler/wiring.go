package main

import (
	"errors"
	"os"
	"time"

	"reconciler/config"
	"reconciler/observers/claude"
	"reconciler/observers/cline"
	"reconciler/observers/codex"
	"reconciler/observers/hooks"
	"reconciler/observers/logs"
	"reconciler/observers/processes"
	"reconciler/observers/provider"
	"reconciler/observers/screens"
	"reconciler/observers/wrap"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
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
		Observers: observers(cfg),
		Allow:     reconcile.Allow(cfg.Allow),
		Worktrees: worktree.NewResolver(cfg.Env),
		Annotate:  box.Apply,
	}
}

// observers is the one list of sources.
func observers(cfg *config.Config) []reconcile.Observer {
	logged := &logs.Observer{
		Hooks:  store(cfg.Env, agent.Hooks),
		Roots:  func(tool string) []string { return cfg.Roots(catalogue.Lookup(tool)) },
		Expand: cfg.Env.Expand,
	}
	return append(provider.Observers(cfg),
		&claude.Sessions{Roots: rootsOf(cfg, "claude")},
		&claude.Jobs{Roots: rootsOf(cfg, "claude")},
		&cline.Observer{Roots: rootsOf(cfg, "cline")},
		&codex.Observer{Roots: rootsOf(cfg, "codex"), Socket: cfg.Codex.Socket, Version: version},

		hooks.Observer{Store: store(cfg.Env, agent.Hooks), Subagents: cfg.Claude.Subagents, Ending: logged.Ending},
		logged,
		&screens.Observer{Hooks: logged.Hooks, Roots: logged.Roots},

		declaredSource(cfg),
		wrap.Observer{Store: store(cfg.Env, agent.Wrapper)},
		processes.Observer{},
	)
}

// rootsOf looks for a tool's folders in each pass, so a tool that is installed later is seen.
func rootsOf(cfg *config.Config, tool string) func() ([]string, []error) {
	return func() ([]string, []error) { return cfg.FindRoots(catalogue.Lookup(tool)) }
}

func store(env config.Env, source agent.Source) records.Store {
	return records.Open(env.StateDir(), source)
}

// collectRecords removes the records of agents that are gone.
func collectRecords(cfg *config.Config, now time.Time) error {
	var errs []error
	for _, source := range []agent.Source{agent.Hooks, agent.Declared, agent.Wrapper} {
		errs = append(errs, store(cfg.Env, source).Collect(now, cfg.Declared.TTL.Duration()))
	}
	return errors.Join(errs...)
}
