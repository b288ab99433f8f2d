package main

import (
	"context"
	"fmt"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/await"
	"reconciler/cmd/reconciler/internal/mcpserver"
	"reconciler/reconcile/agent"
)

func mcpCommand() command {
	return command{
		name:    "mcp",
		args:    "[ID...]",
		summary: "Let an agent see the others, as an MCP server on standard input and output",
		about:   "Its tools, list_agents, wait_for_agents and who_touched, only read. Filters bound what any call can see.",
		examples: `claude mcp add --scope user reconciler -- reconciler mcp
codex mcp add reconciler -- reconciler mcp --repo 'acme/*'`,
		setup: setupMCP,
	}
}

func setupMCP(in *invocation, flags *pflag.FlagSet) runner {
	selector := addViewFlags(in, flags)
	selector.query.Usage = true
	return func(ctx context.Context, words []string) error {
		backend, q, err := selector.open(ctx, words)
		if err != nil {
			return err
		}
		server := &mcpserver.Server{Backend: backend, Query: q, LoadConfig: in.config, Caller: await.FindCaller(in.env)}
		if err := server.Serve(ctx, &mcp.IOTransport{Reader: os.Stdin, Writer: agent.JSONWriter{Out: in.stdout}}); err != nil {
			return fmt.Errorf("serving MCP, which is JSON-RPC on standard input and output: %w", err)
		}
		return nil
	}
}
