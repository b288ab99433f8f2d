package usage

import (
	"cmp"

	"reconciler/reconcile/system/worktree"
)

// codexLine is what we take from a line of a Codex rollout. Its kinds share no field of different meaning.
type codexLine struct {
	time, kind []byte
	model, dir []byte

	// session_meta
	id, parent, forkedFrom, origin, branch []byte
	hasBase                                bool

	// token_usage_record
	responseID []byte
	usage      codexUsage

	// token_count
	total, last codexUsage
	limit       []byte
	windows     [2]codexWindow
}

type codexUsage struct {
	Tokens
	total int64
}

type codexWindow struct {
	Quota
	resetsAt int64
}

func readCodex(r *reader, data []byte) {
	var line codexLine
	if !line.decode(&decoder{data: data}) {
		return
	}
	switch string(line.kind) {
	case "session_meta":
		line.begin(r)
	case "turn_context":
		set(&r.Scope.Model, line.model)
		if len(line.dir) > 0 {
			set(&r.Scope.Dir, line.dir)
		}
	case "token_usage_record":
		if r.HasRecords = true; len(line.model) > 0 {
			set(&r.Scope.Model, line.model)
		}
		key := r.digest().bytes(firstOf(line.responseID, line.time)).tokens(line.usage.Tokens)
		r.add(key, Response{Tokens: line.usage.Tokens, UnixMilli: unixMilli(line.time)})
	case "event_msg":
		line.count(r)
	}
}

// begin takes a session_meta. An older version's fork has its own, and then replays its
// ancestors' lines with new times, theirs among them.
func (l *codexLine) begin(r *reader) {
	r.Lineage = string(firstOf(l.forkedFrom, l.id))
	if r.Scope.Session != "" {
		return
	}
	r.Scope.Session, r.Scope.Parent, r.Scope.Dir = string(l.id), string(l.parent), string(l.dir)
	r.Scope.Repo, r.Scope.Branch = worktree.RepoName(string(l.origin)), string(l.branch)
	// A newer version's fork copies no lines, but may repeat its parent's last token_count.
	r.HasRecords = l.hasBase
}

// count takes a token_count event, which Codex repeats even when nothing new was billed.
func (l *codexLine) count(r *reader) {
	at := unixMilli(l.time)
	if !r.HasRecords {
		key := r.digest().text(cmp.Or(r.Lineage, r.path)).tokens(l.total.Tokens).tokens(l.last.Tokens)
		r.add(key, Response{Tokens: l.last.Tokens, UnixMilli: at})
	}
	r.converse(l.last.total)
	for _, w := range l.windows {
		if w.WindowMinutes == 0 {
			continue
		}
		if string(l.limit) != "codex" {
			w.Limit = string(l.limit)
		}
		r.addQuota(w.Quota, at, w.resetsAt)
	}
}

// decode reports whether the line is whole and of interest.
func (l *codexLine) decode(d *decoder) bool {
	for key := range d.fields() {
		switch string(key) {
		case "timestamp":
			l.time = d.text()
		case "type":
			switch l.kind = d.text(); string(l.kind) {
			case "session_meta", "turn_context", "token_usage_record", "event_msg":
			default:
				return false
			}
		case "payload":
			if !l.decodePayload(d) {
				return false
			}
		}
	}
	return !d.broken
}

func (l *codexLine) decodePayload(d *decoder) bool {
	for key := range d.fields() {
		switch string(key) {
		case "type":
			if string(d.text()) != "token_count" {
				return false
			}
		case "id":
			l.id = d.text()
		case "parent_thread_id":
			l.parent = d.text()
		case "source":
			l.decodeSource(d)
		case "forked_from_id":
			l.forkedFrom = d.text()
		case "history_base":
			l.hasBase = d.peek() == '{'
		case "git":
			l.decodeGit(d)
		case "cwd":
			l.dir = d.text()
		case "model":
			l.model = d.text()
		case "response_id":
			l.responseID = d.text()
		case "usage":
			l.usage.decode(d)
		case "info":
			l.decodeInfo(d)
		case "rate_limits":
			l.decodeLimits(d)
		}
	}
	return true
}

// decodeSource finds a subagent's parent where older versions put it.
func (l *codexLine) decodeSource(d *decoder) {
	for range d.fields() { // "subagent"
		for range d.fields() { // "thread_spawn"
			l.parent = firstOf(d.textField("parent_thread_id"), l.parent)
		}
	}
}

func (l *codexLine) decodeGit(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "repository_url":
			l.origin = d.text()
		case "branch":
			l.branch = d.text()
		}
	}
}

func (l *codexLine) decodeInfo(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "total_token_usage":
			l.total.decode(d)
		case "last_token_usage":
			l.last.decode(d)
		}
	}
}

func (l *codexLine) decodeLimits(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "limit_id":
			l.limit = d.text()
		case "primary":
			l.windows[0].decode(d)
		case "secondary":
			l.windows[1].decode(d)
		}
	}
}

func (w *codexWindow) decode(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "used_percent":
			w.UsedPercent = d.float()
		case "window_minutes":
			w.WindowMinutes = d.int()
		case "resets_at":
			w.resetsAt = d.int()
		}
	}
}

func (u *codexUsage) decode(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "input_tokens":
			u.Input = d.int()
		case "cached_input_tokens":
			u.CacheRead = d.int()
		case "cache_write_input_tokens":
			u.CacheWrite = d.int()
		case "output_tokens":
			u.Output = d.int()
		case "total_tokens":
			u.total = d.int()
		}
	}
	u.Tokens = u.withoutCache()
}
