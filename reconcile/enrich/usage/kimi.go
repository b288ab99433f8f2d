package usage

import "path/filepath"

// readKimi reads a line of SESSION/agents/AGENT/wire.jsonl, the log of a Kimi Code session or subagent.
func readKimi(r *reader, data []byte) {
	if !mentions(data, `"usage.record"`) {
		return
	}
	var line struct {
		Type, AgentID, Model string
		Time                 int64
		Usage                struct{ InputOther, Output, InputCacheRead, InputCacheCreation int64 }
	}
	if !unmarshal(data, &line) || line.Type != "usage.record" {
		return
	}
	if r.Scope.Session == "" {
		session := filepath.Join(r.path, "../../..")
		var state struct {
			Cwd       string
			CreatedAt int64
		}
		_ = readDocument(filepath.Join(session, "state.json"), &state) // the tokens count without it
		r.Scope.Session, r.Scope.Dir, r.Started = filepath.Base(session), state.Cwd, state.CreatedAt
	}
	r.Scope.Model = line.Model
	u := line.Usage
	tokens := Tokens{Input: u.InputOther, Output: u.Output, CacheRead: u.InputCacheRead, CacheWrite: u.InputCacheCreation}
	// Records have no id, and a fork copies them.
	r.add(r.digest().text(line.AgentID).numbers(line.Time).tokens(tokens), Response{Tokens: tokens, UnixMilli: line.Time, copied: line.Time < r.Started})
	r.converse(tokens.Prompt() + tokens.Output)
}
