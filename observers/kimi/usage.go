// Package kimi reads the files of Kimi Code.
package kimi

import (
	"path/filepath"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/lenient"
)

// Usage says where Kimi Code records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Depth: 4, Patterns: []string{"wire.jsonl"}, Line: readUsage,
		Subagents: func(s *usage.Search, transcript, _ string) { s.Folder(filepath.Join(transcript, "../.."), 1) },
	}}
}

// readUsage reads a line of SESSION/agents/AGENT/wire.jsonl, the log of a Kimi Code session or subagent.
func readUsage(r *usage.Reader, data []byte) {
	if !usage.Mentions(data, `"usage.record"`) {
		return
	}
	var line struct {
		Type, AgentID, Model string
		Time                 int64
		Usage                struct {
			InputOther, Output                 usage.Count
			InputCacheRead, InputCacheCreation int64
		}
	}
	if !lenient.Decode(data, &line) || line.Type != "usage.record" {
		return
	}
	if r.Scope.Session == "" {
		session := filepath.Join(r.Path, "../../..")
		var state struct {
			Cwd       string
			CreatedAt int64
		}
		_ = usage.ReadDocument(filepath.Join(session, "state.json"), &state) // the tokens count without it
		r.Scope.Session, r.Scope.Dir, r.Started = filepath.Base(session), state.Cwd, state.CreatedAt
	}
	r.Scope.Model = line.Model
	u := line.Usage
	tokens := usage.Tokens{Input: u.InputOther.N, Output: u.Output.N, CacheRead: u.InputCacheRead, CacheWrite: u.InputCacheCreation}
	// Records have no id, and a fork copies them.
	r.Add(r.Key().Text(line.AgentID).Numbers(line.Time).Tokens(tokens), usage.Response{
		Tokens: tokens, UnixMilli: line.Time, Copied: line.Time < r.Started, Unread: usage.Missing(u.InputOther, u.Output),
	})
	r.Converse(tokens.Prompt() + tokens.Output)
}
