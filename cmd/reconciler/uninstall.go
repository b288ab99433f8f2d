package main

import (
	"github.com/spf13/pflag"

	"reconciler/install"
)

func uninstallCommand() command {
	return command{
		name:    "uninstall",
		args:    "[TOOL...]",
		summary: "Remove hooks and plugins, and keep them off",
		about: `Turns the tools' toggles off in config.toml, so that no later pass brings anything back, and restores
each file that was edited. With no tool it turns off hooks, every toggle and wrappers. The service
has its own command: reconciler service uninstall.`,
		examples: `reconciler uninstall --dry-run
reconciler uninstall gemini
reconciler uninstall`,
		setup: func(in *invocation, flags *pflag.FlagSet) runner { return setupToggling(in, flags, install.Uninstall) },
	}
}
