// Package grok reads the files of Grok.
package grok

import (
	"context"
	"path/filepath"

	"reconciler/reconcile/enrich/usage"
)

// Usage says where Grok records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{Depth: 2, Patterns: []string{"usage.json"}, Whole: readUsage}}
}

// readUsage reads a Grok session's usage.json, which has a sum for each turn and model.
func readUsage(_ context.Context, r *usage.Reader) error {
	var summary struct {
		Info      struct{ Cwd string }
		Kind      string `json:"session_kind"`
		CreatedAt string `json:"created_at"`
	}
	if err := usage.ReadDocument(filepath.Join(r.Path, "../summary.json"), &summary); err != nil {
		return err
	}
	if summary.Kind == "subagent" { // Its parent's turn includes it.
		return nil
	}
	var log struct {
		Turns []struct {
			EndedAt    string
			ModelUsage map[string]struct {
				InputTokens, OutputTokens             usage.Count
				CachedReadTokens, CacheCreationTokens int64
				ModelCalls                            int32
			}
		}
	}
	if err := usage.ReadDocument(r.Path, &log); err != nil {
		return err
	}
	r.Scope.Session, r.Scope.Dir = filepath.Base(filepath.Dir(r.Path)), summary.Info.Cwd
	for _, turn := range log.Turns {
		at := usage.UnixMilli([]byte(turn.EndedAt))
		for model, u := range turn.ModelUsage {
			r.Scope.Model, r.Latest.Model = model, model
			tokens := usage.Tokens{Input: u.InputTokens.N, Output: u.OutputTokens.N, CacheRead: u.CachedReadTokens, CacheWrite: u.CacheCreationTokens}
			// The time has nanoseconds, and a fork's copy keeps it.
			r.Add(r.Key().Text(turn.EndedAt).Text(model), usage.Response{
				Tokens: tokens.WithoutCache(), UnixMilli: at, Requests: u.ModelCalls, Copied: at < usage.UnixMilli([]byte(summary.CreatedAt)),
				Unread: usage.Missing(u.InputTokens, u.OutputTokens),
			})
		}
	}
	return nil
}
