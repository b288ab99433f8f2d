// Package observers holds the table of tools. Each tool that needs code has a package in this folder,
// with its state, usage, conversation and control. The other packages here serve any tool, and name none.
package observers

import (
	"reconciler/config"
	"reconciler/observers/claude"
	"reconciler/observers/cline"
	"reconciler/observers/codex"
	"reconciler/reconcile"
	"reconciler/resources/catalogue"
)

// Tool is the code that one tool needs beyond its catalogue entry. Any part may be missing.
type Tool struct {
	// Observers read the tool's own live state.
	Observers []reconcile.Observer
}

// Tools is the table of tools, by their names in the catalogue. version is reconciler's.
func Tools(cfg *config.Config, version string) map[string]Tool {
	// Folders are looked for in each pass, so a tool that is installed later is seen.
	roots := func(tool string) func() ([]string, []error) {
		return func() ([]string, []error) { return cfg.FindRoots(catalogue.Lookup(tool)) }
	}
	return map[string]Tool{
		"claude": {
			Observers: []reconcile.Observer{&claude.Sessions{Roots: roots("claude")}, &claude.Jobs{Roots: roots("claude")}},
		},
		"cline": {
			Observers: []reconcile.Observer{&cline.Observer{Roots: roots("cline")}},
		},
		"codex": {
			Observers: []reconcile.Observer{&codex.Observer{Roots: roots("codex"), Socket: cfg.Codex.Socket, Version: version}},
		},
	}
}
