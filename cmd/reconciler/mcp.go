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
	follow := addFollowFlags(in, flags)
	follow.withUsage = true
	return func(ctx context.Context, ids []string) error {
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		server := mcpserver.Server{Version: version, Caller: await.FindCaller(in.env)}
		if home, err := f.worktrees.Find(ctx, server.Caller.Dir); err == nil {
			server.Home = agent.Worktree{Path: home.Path, Repo: home.Repo, RepoDir: home.RepoDir}
		}
		server.Open = func(ctx context.Context, selection mcpserver.Selection) (mcpserver.Source, error) {
			f, err := follow.follower(ctx, ids)
			if err != nil {
				return mcpserver.Source{}, err
			}
			asked := filterFlags{
				states: selection.States, tools: selection.Tools, repos: listOf(selection.Repo), worktrees: listOf(selection.Worktree),
				arguments: map[string]string{"state": "states", "tool": "tools", "repo": "repo", "worktree": "worktree"},
			}
			filter, err := asked.filter(ctx, f.worktrees, selection.IDs)
			return mcpserver.Source{Filter: filter, Within: f.filter, Updates: f.updates, Pass: f.pass, Checkouts: newCheckoutReader(f.cfg, f.worktrees)}, err
		}
		if err := server.Serve(ctx, &mcp.IOTransport{Reader: os.Stdin, Writer: agent.JSONWriter{Out: in.stdout}}); err != nil {
			return fmt.Errorf("serving MCP, which is JSON-RPC on standard input and output: %w", err)
		}
		return nil
	}
}

// listOf is a list of one, or of none for an empty value.
func listOf(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}
