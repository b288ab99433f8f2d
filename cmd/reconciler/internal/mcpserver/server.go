// Package mcpserver lets an agent ask which other agents there are, over the Model Context Protocol.
// Its tools only read. They pass on no prose, no tool's own id and no text of an error.
package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/await"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Selection is the filter that a call may give.
type Selection struct {
	IDs      []string `json:"ids,omitempty" jsonschema:"only these agents, by name, id or the start of an id"`
	States   []string `json:"states,omitempty" jsonschema:"only agents in these states: needs_input, working, idle, done, suspended, unknown"`
	Tools    []string `json:"tools,omitempty" jsonschema:"only these tools, such as claude or codex"`
	Repo     string   `json:"repo,omitempty" jsonschema:"only this repository, as owner/name or owner/*"`
	Branch   string   `json:"branch,omitempty" jsonschema:"only this git branch"`
	Worktree string   `json:"worktree,omitempty" jsonschema:"only the git worktree that holds this folder; . is your own"`
}

// Server answers one client. Set its exported fields, then call Serve once.
type Server struct {
	Backend *app.Backend
	// Query has the command line's filter, which no call can widen.
	Query app.Query
	// LoadConfig is called for each call, so that a change of config needs no new session.
	LoadConfig func() (*config.Config, error)
	Caller     await.Caller

	home agent.Worktree // that the server was started in, if any
	mu   sync.Mutex     // guards Backend, since calls can overlap
}

// open returns the backend for one call, and the call's own filter.
func (s *Server) open(ctx context.Context, selection Selection) (*app.Backend, reconcile.Filter, error) {
	cfg, err := s.LoadConfig()
	if err != nil {
		return nil, reconcile.Filter{}, err
	}
	s.mu.Lock()
	s.Backend = s.Backend.Reconfigured(cfg)
	backend := s.Backend
	s.mu.Unlock()
	filter, err := backend.Filter(ctx, app.Criteria{
		Words: selection.IDs, States: selection.States, Tools: selection.Tools,
		Repos: listOf(selection.Repo), Branches: listOf(selection.Branch), Worktrees: listOf(selection.Worktree),
		Arguments: map[string]string{"state": "states", "tool": "tools", "repo": "repo", "branch": "branch", "worktree": "worktree"},
	})
	return backend, filter, err
}

// listOf is a list of one, or of none for an empty value.
func listOf(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

// Serve answers until the client hangs up.
func (s *Server) Serve(ctx context.Context, transport mcp.Transport) error {
	if home, err := s.Backend.Pass.Worktrees.Find(ctx, s.Caller.Dir); err == nil {
		s.home = agent.Worktree{Path: home.Path, Repo: home.Repo, RepoDir: home.RepoDir}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "reconciler", Version: s.Backend.Version}, nil)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
	mcp.AddTool(server, &mcp.Tool{
		Name: "list_agents", Annotations: readOnly, InputSchema: inputSchema[Selection](), OutputSchema: outputSchema[listOutput](),
		Description: "List the coding agents that are running, with the state, repository, branch and git worktree of each. " +
			"Your own row has self set, and one that shares your worktree has same_worktree. " +
			"Use it to see who else is at work before you edit files or switch branches.",
	}, s.list)
	mcp.AddTool(server, &mcp.Tool{
		Name: "wait_for_agents", Annotations: readOnly, InputSchema: inputSchema[waitInput](), OutputSchema: outputSchema[waitOutput](),
		Description: "Wait until the selected coding agents stop working, or reach the given states. You are never waited for. " +
			"The outcome is reached, unmatched (no such agent), ended (one ended in another state) or timed_out (call again to go on).",
	}, s.wait)
	s.addWhoTouched(server, readOnly)
	return server.Run(ctx, transport)
}

// inputSchema gives each list the one type "array". The SDK would allow null as well, and not every
// model's API takes a list of types.
func inputSchema[T any]() *jsonschema.Schema {
	schema, _ := jsonschema.For[T](nil) // fails only for a Go type that JSON lacks
	for _, property := range schema.Properties {
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return schema
}

// outputSchema leaves out pull requests, of which an agent is told nothing.
func outputSchema[T any]() *jsonschema.Schema {
	omitted := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[agent.PullStatus](): {Type: "object"}}
	schema, _ := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: omitted})
	return schema
}

type listOutput struct {
	listing
	Ended []agent.Agent `json:"ended,omitempty" jsonschema:"agents that have ended, and whose end or result the user has not yet seen"`
}

func (s *Server) list(ctx context.Context, _ *mcp.CallToolRequest, selection Selection) (*mcp.CallToolResult, listOutput, error) {
	backend, filter, err := s.open(ctx, selection)
	if err != nil {
		return nil, listOutput{}, err
	}
	snapshot := backend.Snapshot(ctx, s.Query)
	// The command line's filter comes first, since the error for an ambiguous name lists its agents.
	selected, err := filter.Narrow(reconcile.Snapshot{Agents: s.Query.Filter.Select(snapshot.Agents), Ended: s.Query.Filter.Select(snapshot.Ended)})
	if err != nil {
		return nil, listOutput{}, err
	}
	return nil, listOutput{newListing(selected.Agents, snapshot, s.Caller, s.home), selected.Ended}, nil
}

// The default is short of the minute after which clients commonly give up on a call.
const (
	defaultTimeout = 50
	longestTimeout = 3600
)

type waitInput struct {
	Selection
	For     []string `json:"for,omitempty" jsonschema:"states to wait for; also gone, and finished (a turn or run has ended); by default idle, done, needs_input or gone"`
	Any     bool     `json:"any,omitempty" jsonschema:"return when one agent is there rather than all"`
	Next    bool     `json:"next,omitempty" jsonschema:"wait for a fresh transition, even if an agent is there already"`
	Count   int      `json:"count,omitempty" jsonschema:"first wait until this many agents have matched; use it after launching them"`
	Timeout float64  `json:"timeout_seconds,omitempty" jsonschema:"give up after this long; 50 by default, 3600 at most"`
}

type waitOutput struct {
	Outcome await.Outcome `json:"outcome"`
	listing
}

func (s *Server) wait(ctx context.Context, _ *mcp.CallToolRequest, input waitInput) (*mcp.CallToolResult, waitOutput, error) {
	goal, err := await.ParseGoal(input.For)
	switch {
	case err != nil:
		return nil, waitOutput{}, fmt.Errorf("for: %w", err)
	case input.Timeout < 0 || input.Timeout > longestTimeout:
		return nil, waitOutput{}, fmt.Errorf("timeout_seconds: must be from 0 to %d", longestTimeout)
	case input.Count < 0:
		return nil, waitOutput{}, fmt.Errorf("count: %d is negative", input.Count)
	}
	backend, filter, err := s.open(ctx, input.Selection)
	if err != nil {
		return nil, waitOutput{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(input.Timeout, defaultTimeout)*float64(time.Second)))
	defer cancel()
	result, err := await.Until(backend.Updates(ctx, s.Query), await.Request{
		Filter: filter, Within: s.Query.Filter, Goal: goal, Any: input.Any, Next: input.Next, Count: input.Count, Caller: s.Caller,
	})
	return nil, waitOutput{result.Outcome, newListing(result.Agents, result.Last, s.Caller, s.home)}, err
}
