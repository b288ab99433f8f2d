package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

// maxTouchedFiles keeps an answer about a folder from filling the caller's context.
const maxTouchedFiles = 100

type touchedInput struct {
	Path string `json:"path" jsonschema:"a file or folder, which need not exist: absolute, or relative to your working folder"`
}

type touchedOutput struct {
	Worktrees     []touchedWorktree `json:"worktrees"`
	Unread        []string          `json:"unread_worktrees,omitempty" jsonschema:"git could not tell what these have changed"`
	FailedSources []string          `json:"failed_sources,omitempty" jsonschema:"agents that only these sources know may be missing"`
}

type touchedWorktree struct {
	Path      string   `json:"path"`
	Branch    string   `json:"branch,omitempty"`
	Agents    []row    `json:"agents" jsonschema:"the other agents in it; with same_worktree set, the change may be your own"`
	Files     []string `json:"files"`
	MoreFiles int      `json:"more_files,omitempty"`
}

func (s *Server) addWhoTouched(server *mcp.Server, annotations *mcp.ToolAnnotations) {
	mcp.AddTool(server, &mcp.Tool{
		Name: "who_touched", Annotations: annotations, InputSchema: inputSchema[touchedInput](), OutputSchema: outputSchema[touchedOutput](),
		Description: "Before you edit a file, ask which other running agents have changed it in their git worktrees of the same repository. " +
			"Committed and uncommitted changes count, until they are merged into the base branch. An empty list means that none has.",
	}, s.whoTouched)
}

func (s *Server) whoTouched(ctx context.Context, _ *mcp.CallToolRequest, input touchedInput) (*mcp.CallToolResult, touchedOutput, error) {
	if input.Path == "" {
		return nil, touchedOutput{}, errors.New("path: give a file or folder; . is your working folder")
	}
	backend, _, err := s.open(ctx, Selection{})
	if err != nil {
		return nil, touchedOutput{}, err
	}
	snapshot := backend.Snapshot(ctx, s.Query)
	callers := s.Caller.Among(snapshot.Agents)
	// An agent can move after it has started its servers, so its row is more accurate than our folder.
	dir := s.Caller.Dir
	if i := slices.IndexFunc(snapshot.Agents, func(a agent.Agent) bool { return callers[a.Key()] }); i >= 0 && len(callers) == 1 {
		dir = cmp.Or(snapshot.Agents[i].Dir, dir)
	}
	path := filepath.Clean(input.Path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	others := slices.DeleteFunc(s.Query.Filter.Select(snapshot.Agents), func(a agent.Agent) bool { return callers[a.Key()] })
	touches, unread, err := backend.CheckoutReader().Touching(ctx, path, others)
	if errors.Is(err, worktree.ErrNoRepository) {
		return nil, touchedOutput{}, errors.New("path: it is not in a git checkout")
	} else if err != nil {
		return nil, touchedOutput{}, errors.New("path: its git checkout cannot be read")
	}
	listed := newListing(others, snapshot, s.Caller, s.home)
	output := touchedOutput{Worktrees: []touchedWorktree{}, Unread: unread, FailedSources: listed.FailedSources}
	for _, touch := range touches {
		agents := slices.DeleteFunc(slices.Clone(listed.Agents), func(r row) bool { return !slices.Contains(touch.Agents, r.ID) })
		files := touch.Paths[:min(len(touch.Paths), maxTouchedFiles)]
		output.Worktrees = append(output.Worktrees, touchedWorktree{touch.Path, touch.Branch, agents, files, len(touch.Paths) - len(files)})
	}
	return nil, output, nil
}
