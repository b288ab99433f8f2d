package main

import (
	"context"
	"os"

	"reconciler/config"
	"reconciler/reconcile/control"
)

// isBridge reports whether the arguments are `hook TOOL control`, with which a control plugin starts us.
func isBridge(args []string) bool {
	return len(args) == 3 && args[0] == "hook" && args[2] == control.BridgeEvent
}

// runBridge is silent and exits 0 even on an error, since the plugin restarts a bridge that exits otherwise.
func runBridge(tool string) {
	if env := config.Env(os.Environ()); env.Check() == nil {
		_ = control.RunBridge(context.Background(), env, tool, os.Stdin, os.Stdout)
	}
}
