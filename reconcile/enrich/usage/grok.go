package usage

import (
	"context"
	"path/filepath"
)

// readGrok reads a Grok session's usage.json, which has a sum for each turn and model.
func readGrok(_ context.Context, r *reader) error {
	var summary struct {
		Info      struct{ Cwd string }
		Kind      string `json:"session_kind"`
		CreatedAt string `json:"created_at"`
	}
	if err := readDocument(filepath.Join(r.path, "../summary.json"), &summary); err != nil {
		return err
	}
	if summary.Kind == "subagent" { // Its parent's turn includes it.
		return nil
	}
	var usage struct {
		Turns []struct {
			EndedAt    string
			ModelUsage map[string]struct {
				InputTokens, OutputTokens, CachedReadTokens, CacheCreationTokens int64
				ModelCalls                                                       int32
			}
		}
	}
	if err := readDocument(r.path, &usage); err != nil {
		return err
	}
	r.Scope.Session, r.Scope.Dir = filepath.Base(filepath.Dir(r.path)), summary.Info.Cwd
	for _, turn := range usage.Turns {
		at := unixMilli([]byte(turn.EndedAt))
		for model, u := range turn.ModelUsage {
			r.Scope.Model, r.latest.Model = model, model
			tokens := Tokens{Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CachedReadTokens, CacheWrite: u.CacheCreationTokens}
			// The time has nanoseconds, and a fork's copy keeps it.
			r.add(r.digest().text(turn.EndedAt).text(model), Response{
				Tokens: tokens.withoutCache(), UnixMilli: at, Requests: u.ModelCalls, copied: at < unixMilli([]byte(summary.CreatedAt)),
			})
		}
	}
	return nil
}
