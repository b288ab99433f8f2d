package usage

import (
	"context"
	"path/filepath"
	"strings"
)

// readDroid reads ID.settings.json, which has only the sum of a Droid session so far.
func readDroid(_ context.Context, r *reader) error {
	var settings struct {
		Model      string
		TokenUsage struct{ InputTokens, OutputTokens, CacheReadTokens, CacheCreationTokens int64 }
	}
	if err := readDocument(r.path, &settings); err != nil {
		return err
	}
	r.Scope.Session, r.latest.Model = strings.TrimSuffix(filepath.Base(r.path), ".settings.json"), settings.Model
	u := settings.TokenUsage
	// The scope has no model, and so no price: the sum may be of several models.
	r.add(r.digest().text(r.Scope.Session), Response{
		Tokens: Tokens{Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CacheReadTokens, CacheWrite: u.CacheCreationTokens},
	})
	return nil
}
