package copilot

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/lenient"
)

// Usage says where Copilot CLI records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{Depth: 1, Patterns: []string{"events.jsonl"}, Line: readUsage}}
}

// tokenUsage has the cache's tokens in its input, and reasoning in its output.
type tokenUsage struct {
	InputTokens, OutputTokens         usage.Count
	CacheReadTokens, CacheWriteTokens int64
}

func (u tokenUsage) tokens() usage.Tokens {
	return usage.Tokens{Input: u.InputTokens.N, Output: u.OutputTokens.N, CacheRead: u.CacheReadTokens, CacheWrite: u.CacheWriteTokens}.WithoutCache()
}

type place struct{ Cwd, Branch string }

type usageEvent struct {
	Type, ID, Timestamp string
	Data                struct {
		place   // session.context_changed
		Context place
		Model   string
		Usage   struct {
			tokenUsage
			Model, InteractionType string
			Accounting             struct{ SourceSessionID string }
		}
		CompactionTokensUsed *struct {
			tokenUsage
			Model string
		}
		PostCompactionTokens int64
		ModelMetrics         map[string]struct {
			Requests struct{ Count int32 }
			Usage    tokenUsage
		}
	}
}

// readUsage reads an event. Newer versions record each call. Older ones write only sums, as they exit.
func readUsage(r *usage.Reader, data []byte) {
	var e usageEvent
	wanted := usage.Mentions(data, `"session.`) || !r.HasRecords && usage.Mentions(data, `"assistant.message"`)
	if !wanted || !lenient.Decode(data, &e) {
		return
	}
	at, key := usage.UnixMilli([]byte(e.Timestamp)), r.Key().Text(e.ID).Text(e.Timestamp)
	switch e.Type {
	case "session.start", "session.resume", "session.context_changed":
		r.Scope.Session = filepath.Base(filepath.Dir(r.Path))
		if where := cmp.Or(e.Data.Context, e.Data.place); where.Cwd != "" {
			r.Scope.Dir, r.Scope.Branch = where.Cwd, where.Branch
		}
	case "session.usage_record":
		u := e.Data.Usage
		source := u.Accounting.SourceSessionID
		r.HasRecords, r.Scope.Model = true, u.Model
		r.Add(key, usage.Response{
			Tokens: u.tokens(), UnixMilli: at, Unread: usage.Missing(u.InputTokens, u.OutputTokens), Copied: source != "" && source != r.Scope.Session,
		})
		if u.InteractionType == "conversation-agent" {
			r.Converse(u.InputTokens.N + u.OutputTokens.N)
		}
	case "session.compaction_complete": // Neither the records nor the sums have its call.
		r.Latest.ContextTokens, r.Latest.Compacted = e.Data.PostCompactionTokens, true
		if u := e.Data.CompactionTokensUsed; u != nil {
			r.Scope.Model = cmp.Or(u.Model, r.Scope.Model)
			r.Add(key, usage.Response{Tokens: u.tokens(), UnixMilli: at, Unread: usage.Missing(u.InputTokens, u.OutputTokens)})
		}
	case "assistant.message":
		if r.HasRecords {
			return
		}
		if r.Reply.Lines == 0 { // The sums take this one's place, if they are ever written.
			r.Reply.Key, r.Scope.Model = key, e.Data.Model
			r.Add(key, usage.Response{UnixMilli: at, Unread: true})
		}
		r.Reply.Lines++
	case "session.shutdown":
		if !r.HasRecords {
			e.addSums(r, cmp.Or(r.Reply.Key, key), at)
		}
	}
}

// addSums counts what a session has used since it was last opened.
func (e *usageEvent) addSums(r *usage.Reader, key usage.Digest, at int64) {
	sums := map[string]usage.Sum{}
	for model, metrics := range e.Data.ModelMetrics {
		sums[model] = usage.Sum{Tokens: metrics.Usage.tokens(), Requests: metrics.Requests.Count}
	}
	before := r.Sums
	if !continues(sums, before, r.Reply.Lines) {
		before = nil
	}
	for _, model := range slices.Sorted(maps.Keys(sums)) {
		added := sums[model].Minus(before[model].Tokens)
		if added != (usage.Tokens{}) {
			r.Scope.Model = model
			r.Add(key, usage.Response{Tokens: added, UnixMilli: at, Requests: sums[model].Requests - before[model].Requests})
			key = key.Text(model)
		}
	}
	r.Sums, r.Reply = sums, usage.Reply{}
}

// continues reports whether sums include the earlier ones. Some versions start again at each resume,
// and then their requests are about as many as the replies since.
func continues(sums, before map[string]usage.Sum, replies int32) bool {
	var requests, earlier int32
	for _, sum := range sums {
		requests += sum.Requests
	}
	for model, sum := range before {
		earlier += sum.Requests
		if sums[model].Output < sum.Output || sums[model].Prompt() < sum.Prompt() {
			return false
		}
	}
	return 2*(requests-replies) > earlier
}
