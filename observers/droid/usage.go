// Package droid reads the files of Droid.
package droid

import (
	"context"
	"path/filepath"
	"strings"

	"reconciler/reconcile/enrich/usage"
)

// Usage says where Droid records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{Depth: 1, Patterns: []string{"*.settings.json"}, Whole: readUsage, SumOnly: true}}
}

// readUsage reads ID.settings.json, which has only the sum of a Droid session so far.
func readUsage(_ context.Context, r *usage.Reader) error {
	var settings struct {
		Model      string
		TokenUsage struct{ InputTokens, OutputTokens, CacheReadTokens, CacheCreationTokens int64 }
	}
	if err := usage.ReadDocument(r.Path, &settings); err != nil {
		return err
	}
	r.Scope.Session, r.Latest.Model = strings.TrimSuffix(filepath.Base(r.Path), ".settings.json"), settings.Model
	u := settings.TokenUsage
	// The scope has no model, and so no price: the sum may be of several models.
	r.Add(r.Key().Text(r.Scope.Session), usage.Response{
		Tokens: usage.Tokens{Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CacheReadTokens, CacheWrite: u.CacheCreationTokens},
	})
	return nil
}
