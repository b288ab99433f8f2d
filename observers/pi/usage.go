// Package pi reads the files of Pi.
package pi

import (
	"cmp"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/lenient"
)

// Usage says where Pi records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{Depth: 4, Patterns: []string{"*.jsonl"}, Line: readUsage}}
}

type tokenUsage struct {
	Input, Output                       usage.Count
	CacheRead, CacheWrite, CacheWrite1h int64
	Cost                                struct{ Total float64 }
}

// readUsage reads an entry of a Pi session. A fork copies entries with their ids and times.
func readUsage(r *usage.Reader, data []byte) {
	if r.Offset > 0 && !usage.Mentions(data, `"usage"`) && !usage.Mentions(data, `"compaction"`) && !usage.Mentions(data, `"assistant"`) {
		return
	}
	var entry struct {
		Type, ID, Timestamp, Cwd, Model string
		Usage                           *tokenUsage // of a compaction, or another call outside the conversation
		Message                         struct {
			Role, Model string
			Usage       *tokenUsage
		}
	}
	if !lenient.Decode(data, &entry) {
		return
	}
	at := usage.UnixMilli([]byte(entry.Timestamp))
	switch entry.Type {
	case "session":
		r.Scope.Session, r.Scope.Dir, r.Started = entry.ID, entry.Cwd, at
	case "compaction":
		r.Latest.ContextTokens = 0
	}
	u := cmp.Or(entry.Message.Usage, entry.Usage)
	if u == nil && entry.Message.Role == "assistant" && entry.Message.Model != "" {
		u = &tokenUsage{}
	}
	if u == nil {
		return
	}
	r.Scope.Model = cmp.Or(entry.Message.Model, entry.Model, r.Scope.Model)
	tokens := usage.Tokens{Input: u.Input.N, Output: u.Output.N, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, CacheWrite1h: u.CacheWrite1h}
	// An id has only 32 bits.
	r.Add(r.Key().Text(entry.ID).Text(entry.Timestamp), usage.Response{
		Tokens: tokens, UnixMilli: at, Cost: u.Cost.Total, Copied: at < r.Started, Unread: usage.Missing(u.Input, u.Output),
	})
	if entry.Message.Role == "assistant" {
		r.Converse(tokens.Prompt() + tokens.Output)
	}
}
