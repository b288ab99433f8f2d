// Package observers holds the table of tools. Each tool that needs code has a package in this folder,
// with its state, usage, conversation and control. The other packages here serve any tool, and name none.
package observers

import (
	"reconciler/config"
	"reconciler/observers/claude"
	"reconciler/observers/cline"
	"reconciler/observers/codebuff"
	"reconciler/observers/codex"
	"reconciler/observers/copilot"
	"reconciler/observers/droid"
	"reconciler/observers/gemini"
	"reconciler/observers/grok"
	"reconciler/observers/kimi"
	"reconciler/observers/logs"
	"reconciler/observers/opencode"
	"reconciler/observers/pi"
	"reconciler/observers/pool"
	"reconciler/observers/qwen"
	"reconciler/observers/screens"
	"reconciler/observers/vibe"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/usage"
	"reconciler/resources/catalogue"
)

// Tool is the code that one tool needs beyond its catalogue entry. Any part may be missing.
type Tool struct {
	// Observers read the tool's own live state.
	Observers []reconcile.Observer
	// Log reads from its session log the states that hooks miss. By custom it is in state.go, and each
	// part below in screen.go, conversation.go, control.go and usage.go.
	Log logs.Format
	// Screen tells whether it is held at a login or trust screen.
	Screen screens.Evidence
	// Conversation reads the prose of its transcripts.
	Conversation conversation.Reader
	// Channel acts on its agents, where no plugin of ours does.
	Channel control.Opener
	// Usage reads its token counts.
	Usage []usage.Format
}

// Tools is the table of tools, by their names in the catalogue. version is reconciler's.
func Tools(cfg *config.Config, version string) map[string]Tool {
	// Folders are looked for in each pass, so a tool that is installed later is seen.
	roots := func(tool string) func() ([]string, []error) {
		return func() ([]string, []error) { return cfg.FindRoots(catalogue.Lookup(tool)) }
	}
	codexObserver := &codex.Observer{Roots: roots("codex"), Socket: cfg.Codex.Socket, Version: version}
	return map[string]Tool{
		"claude": {
			Observers:    []reconcile.Observer{&claude.Sessions{Roots: roots("claude")}, &claude.Jobs{Roots: roots("claude")}},
			Conversation: claude.Conversation(),
			Usage:        claude.Usage(),
			Log:          claude.Log(),
		},
		"cline": {
			Observers: []reconcile.Observer{&cline.Observer{
				Roots: roots("cline"), SessionDir: func(root string) string { return cfg.SessionDir(catalogue.Lookup("cline"), root) },
			}},
			Conversation: cline.Conversation(),
			Usage:        cline.Usage(),
		},
		"codebuff": {
			Conversation: codebuff.Conversation(),
			Log:          codebuff.Log("codebuff"),
		},
		"codex": {
			Observers:    []reconcile.Observer{codexObserver},
			Conversation: codex.Conversation(),
			Channel:      codexObserver.Channel,
			Usage:        codex.Usage(),
		},
		"copilot": {
			Usage:        copilot.Usage(),
			Conversation: copilot.Conversation(),
			Log:          copilot.Log(),
			Screen:       new(copilot.Screen),
		},
		"droid": {
			Conversation: droid.Conversation(),
			Usage:        droid.Usage(),
			Log:          droid.Log(),
		},
		"freebuff": {
			Conversation: codebuff.Conversation(),
			Log:          codebuff.Log("freebuff"),
		},
		"gemini": {
			Conversation: gemini.Conversation(),
			Usage:        gemini.Usage(),
			Log:          gemini.Log(),
			Screen:       new(gemini.Screen),
		},
		"grok": {
			Conversation: grok.Conversation(),
			Usage:        grok.Usage(),
			Log:          grok.Log(),
			Screen:       new(grok.Screen),
		},
		"kilo": {
			Conversation: opencode.Conversation("kilo"),
			Usage:        opencode.KiloUsage(),
		},
		"kimi": {
			Conversation: kimi.Conversation(),
			Usage:        kimi.Usage(),
			Log:          kimi.Log(),
			Screen:       new(kimi.Screen),
		},
		"opencode": {
			Conversation: opencode.Conversation("opencode"),
			Usage:        opencode.Usage(),
		},
		"pi": {
			Conversation: pi.Conversation(),
			Usage:        pi.Usage(),
		},
		"pool": {
			Conversation: pool.Conversation(),
			Log:          pool.Log(),
		},
		"qwen": {
			Conversation: qwen.Conversation(),
			Usage:        qwen.Usage(),
			Log:          qwen.Log(),
			Screen:       new(qwen.Screen),
		},
		"vibe": {
			Log:          vibe.Log(func(root, project string) string { return cfg.SessionDir(catalogue.Lookup("vibe"), root, project) }),
			Conversation: conversation.Reader{Records: conversation.ChatLines},
		},
	}
}
