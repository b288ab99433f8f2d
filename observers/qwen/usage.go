// Package qwen reads the files of Qwen Code.
package qwen

import (
	"path/filepath"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/lenient"
)

// Usage says where Qwen Code records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Depth: 2, Within: "chats", Patterns: []string{"*.jsonl"}, Line: readUsage,
		TaskFiles: func(transcript, id string) []string { // ROOT/projects/DIR/chats/ID.jsonl
			return []string{filepath.Join(transcript, "../../../../todos", id+".json")}
		},
	}}
}

// readUsage reads a line of a Qwen Code chat. Its telemetry events cover subagents and side calls,
// which the usage on its assistant lines leaves out.
func readUsage(r *usage.Reader, data []byte) {
	const eventName = "qwen-code.api_response"
	if !usage.Mentions(data, eventName) && !usage.Mentions(data, `"usageMetadata"`) && !usage.Mentions(data, `"chat_compression"`) {
		return
	}
	var line struct {
		UUID, SessionID, Timestamp, Cwd, GitBranch, Type, Subtype, Model string

		ForkedFrom        *struct{}
		ContextWindowSize int64
		UsageMetadata     struct{ PromptTokenCount, TotalTokenCount int64 }
		SystemPayload     struct {
			Info    struct{ NewTokenCount int64 }
			UIEvent struct {
				Name     string `json:"event.name"`
				Model    string
				Input    usage.Count `json:"input_token_count"`
				Output   usage.Count `json:"output_token_count"`
				Cached   int64       `json:"cached_content_token_count"`
				Thoughts int64       `json:"thoughts_token_count"`
				Total    int64       `json:"total_token_count"`
			}
		}
	}
	if !lenient.Decode(data, &line) {
		return
	}
	switch event := line.SystemPayload.UIEvent; {
	case line.Type == "assistant":
		r.Scope.Model = line.Model
		r.Converse(max(line.UsageMetadata.TotalTokenCount, line.UsageMetadata.PromptTokenCount))
		r.Latest.ContextWindow = line.ContextWindowSize
	case line.Subtype == "chat_compression":
		r.Latest.ContextTokens = line.SystemPayload.Info.NewTokenCount
	case event.Name == eventName:
		if event.Total == event.Input.N+event.Output.N+event.Thoughts { // Google's API counts reasoning apart.
			event.Output.N += event.Thoughts
		}
		r.Scope.Session, r.Scope.Model, r.Scope.Dir, r.Scope.Branch = line.SessionID, event.Model, line.Cwd, line.GitBranch
		r.Add(r.Key().Text(line.UUID), usage.Response{
			Tokens:    usage.Tokens{Input: event.Input.N, Output: event.Output.N, CacheRead: event.Cached}.WithoutCache(),
			UnixMilli: usage.UnixMilli([]byte(line.Timestamp)), Copied: line.ForkedFrom != nil, Unread: usage.Missing(event.Input, event.Output),
		})
	}
}
