package usage

import "cmp"

type piUsage struct {
	Input, Output, CacheRead, CacheWrite, CacheWrite1h int64
	Cost                                               struct{ Total float64 }
}

// readPi reads an entry of a Pi session. A fork copies entries with their ids and times.
func readPi(r *reader, data []byte) {
	if r.Offset > 0 && !mentions(data, `"usage"`) && !mentions(data, `"compaction"`) {
		return
	}
	var entry struct {
		Type, ID, Timestamp, Cwd, Model string
		Usage                           *piUsage // of a compaction, or another call outside the conversation
		Message                         struct {
			Role, Model string
			Usage       *piUsage
		}
	}
	if !unmarshal(data, &entry) {
		return
	}
	at := unixMilli([]byte(entry.Timestamp))
	switch entry.Type {
	case "session":
		r.Scope.Session, r.Scope.Dir, r.Started = entry.ID, entry.Cwd, at
	case "compaction":
		r.latest.ContextTokens = 0
	}
	u := cmp.Or(entry.Message.Usage, entry.Usage)
	if u == nil {
		return
	}
	r.Scope.Model = cmp.Or(entry.Message.Model, entry.Model, r.Scope.Model)
	tokens := Tokens{u.Input, u.Output, u.CacheRead, u.CacheWrite, u.CacheWrite1h}
	// An id has only 32 bits.
	r.add(r.digest().text(entry.ID).text(entry.Timestamp), Response{Tokens: tokens, UnixMilli: at, Cost: u.Cost.Total, copied: at < r.Started})
	if entry.Message.Role == "assistant" {
		r.converse(tokens.Prompt() + tokens.Output)
	}
}
