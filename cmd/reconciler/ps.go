package main

import (
	"context"

	"github.com/spf13/pflag"
)

func psCommand() command {
	return command{
		name:    "ps",
		args:    "[ID...]",
		summary: "Show agents' processes, memory and ports, and what ended agents left running",
		about:   "Memory is resident memory. A server that several sessions share is counted once, by itself.",
		examples: `reconciler ps
reconciler ps login-bug --json`,
		setup: func(in *invocation, flags *pflag.FlagSet) runner {
			asJSON := flags.Bool("json", false, "print JSON")
			selector := addFilters(in, flags)
			return func(ctx context.Context, words []string) error {
				backend, q, err := selector.open(ctx, words)
				if err != nil {
					return err
				}
				processes, err := backend.Processes(backend.Snapshot(ctx, q), q.Filter)
				switch {
				case err != nil:
					return err
				case *asJSON:
					return in.printJSON(processes)
				case len(processes.Agents)+len(processes.Servers)+len(processes.Ended) == 0:
					return in.print("No agent has a process running.\n")
				}
				return in.print(in.screen().Processes(processes.Agents, processes.Servers, processes.Ended))
			}
		},
	}
}
