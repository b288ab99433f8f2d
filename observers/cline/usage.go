package cline

import (
	"context"
	"path/filepath"

	"reconciler/reconcile/enrich/usage"
)

// Usage says where Cline records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Depth: 1, Patterns: []string{"*.messages.json"}, Whole: readUsage,
		Subagents: func(s *usage.Search, transcript, _ string) { s.Folder(filepath.Dir(transcript), 0) },
	}}
}

// readUsage reads the messages of a Cline session or subagent, which are in the session's folder.
func readUsage(_ context.Context, r *usage.Reader) error {
	var log struct {
		Messages []struct {
			ID        string
			TS        int64
			ModelInfo struct{ ID string }
			Metrics   *struct {
				InputTokens, OutputTokens         usage.Count
				CacheReadTokens, CacheWriteTokens int64
				Cost                              float64
			}
		}
	}
	if err := usage.ReadDocument(r.Path, &log); err != nil {
		return err
	}
	folder := filepath.Dir(r.Path)
	var status struct {
		Cwd       string
		StartedAt string `json:"started_at"`
	}
	r.Scope.Session = filepath.Base(folder)
	_ = usage.ReadDocument(filepath.Join(folder, r.Scope.Session+".json"), &status) // the tokens count without it
	r.Scope.Dir, r.Started = status.Cwd, usage.UnixMilli([]byte(status.StartedAt))
	for _, message := range log.Messages {
		m := message.Metrics
		if m == nil {
			continue
		}
		r.Scope.Model = message.ModelInfo.ID
		tokens := usage.Tokens{Input: m.InputTokens.N, Output: m.OutputTokens.N, CacheRead: m.CacheReadTokens, CacheWrite: m.CacheWriteTokens}
		r.Add(r.Key().Text(message.ID).Numbers(message.TS), usage.Response{
			Tokens: tokens.WithoutCache(), UnixMilli: message.TS, Cost: m.Cost, Copied: message.TS < r.Started,
			Unread: usage.Missing(m.InputTokens, m.OutputTokens),
		})
		r.Converse(m.InputTokens.N + m.OutputTokens.N)
	}
	return nil
}
