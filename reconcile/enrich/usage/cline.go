package usage

import (
	"context"
	"path/filepath"
)

// readCline reads the messages of a Cline session or subagent, which are in the session's folder.
func readCline(_ context.Context, r *reader) error {
	var log struct {
		Messages []struct {
			ID        string
			TS        int64
			ModelInfo struct{ ID string }
			Metrics   struct {
				InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64
				Cost                                                         float64
			}
		}
	}
	if err := readDocument(r.path, &log); err != nil {
		return err
	}
	folder := filepath.Dir(r.path)
	var status struct {
		Cwd       string
		StartedAt string `json:"started_at"`
	}
	r.Scope.Session = filepath.Base(folder)
	_ = readDocument(filepath.Join(folder, r.Scope.Session+".json"), &status) // the tokens count without it
	r.Scope.Dir, r.Started = status.Cwd, unixMilli([]byte(status.StartedAt))
	for _, message := range log.Messages {
		m := message.Metrics
		r.Scope.Model = message.ModelInfo.ID
		tokens := Tokens{Input: m.InputTokens, Output: m.OutputTokens, CacheRead: m.CacheReadTokens, CacheWrite: m.CacheWriteTokens}
		r.add(r.digest().text(message.ID).numbers(message.TS), Response{
			Tokens: tokens.withoutCache(), UnixMilli: message.TS, Cost: m.Cost, copied: message.TS < r.Started,
		})
		r.converse(m.InputTokens + m.OutputTokens)
	}
	return nil
}
