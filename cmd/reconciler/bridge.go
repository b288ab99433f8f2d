package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"reconciler/config"
	"reconciler/reconcile/act/control"
)

// isBridge reports whether the arguments are `hook TOOL control`, with which a control plugin starts us.
func isBridge(args []string) bool {
	return len(args) == 3 && args[0] == "hook" && args[2] == control.BridgeEvent
}

// runBridge is silent. It exits 1 after a signal, at which the plugin starts another, and otherwise 0.
func runBridge(tool string) {
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	if env := config.Env(os.Environ()); env.Check() == nil {
		_ = control.RunBridge(ctx, env, tool, os.Stdin, os.Stdout)
	}
	if ctx.Err() != nil {
		os.Exit(1)
	}
}
