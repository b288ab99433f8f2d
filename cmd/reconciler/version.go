package main

import (
	"context"

	"github.com/spf13/pflag"
)

// version is raised with each release. Builds may stamp a more exact one with -X main.version.
var version = "0.1.0"

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "Print the version",
		examples: "reconciler version",
		setup: func(in *invocation, _ *pflag.FlagSet) runner {
			return func(context.Context, []string) error { return in.print("reconciler " + version + "\n") }
		},
	}
}
