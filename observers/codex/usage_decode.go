package codex

import (
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/jsonscan"
)

// decode reports whether the line is whole and of interest.
func (l *usageLine) decode(d *jsonscan.Decoder) bool {
	for key := range d.Fields() {
		switch string(key) {
		case "timestamp":
			l.time = d.Text()
		case "type":
			l.kind = d.Text()
			switch string(l.kind) {
			case "session_meta", "turn_context", "token_usage_record", "event_msg", "response_item":
			default:
				return false
			}
		case "payload":
			if !l.decodePayload(d) {
				return false
			}
		}
	}
	return !d.Broken()
}

func (l *usageLine) decodePayload(d *jsonscan.Decoder) bool {
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			l.event = d.Text()
			switch string(l.event) {
			case "token_count", "thread_settings_applied", "task_complete", "web_search_call":
			default:
				return false
			}
		case "thread_settings":
			l.tier = d.TextField("service_tier")
		case "action": // Opening a page is free.
			l.searched = string(d.TextField("type")) == "search"
		case "last_agent_message":
			l.replied = d.Peek() == '"'
		case "turn_id":
			l.turn = d.Text()
		case "id":
			l.id = d.Text()
		case "parent_thread_id":
			l.parent = d.Text()
		case "source":
			l.decodeSource(d)
		case "forked_from_id":
			l.forkedFrom = d.Text()
		case "history_base":
			l.hasBase = d.Peek() == '{'
		case "git":
			l.decodeGit(d)
		case "cwd":
			l.dir = d.Text()
		case "model":
			l.model = d.Text()
		case "response_id":
			l.responseID = d.Text()
		case "thread_token_usage":
			l.total.decode(d)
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
func (l *usageLine) decodeSource(d *jsonscan.Decoder) {
	for range d.Fields() { // "subagent"
		for range d.Fields() { // "thread_spawn"
			l.parent = usage.FirstOf(d.TextField("parent_thread_id"), l.parent)
		}
	}
}

func (l *usageLine) decodeGit(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "repository_url":
			l.origin = d.Text()
		case "branch":
			l.branch = d.Text()
		}
	}
}

func (l *usageLine) decodeInfo(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "total_token_usage":
			l.total.decode(d)
		case "last_token_usage":
			l.last.decode(d)
		}
	}
}

func (l *usageLine) decodeLimits(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "limit_id":
			l.limit = d.Text()
		case "primary":
			l.windows[0].decode(d)
		case "secondary":
			l.windows[1].decode(d)
		}
	}
}

func (w *quotaWindow) decode(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "used_percent":
			w.UsedPercent = d.Float()
		case "window_minutes":
			w.WindowMinutes = d.Int()
		case "resets_at":
			w.resetsAt = d.Int()
		}
	}
}

func (u *tokenUsage) decode(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "input_tokens":
			u.counted = u.counted || d.AtNumber()
			u.Input = d.Int()
		case "cached_input_tokens":
			u.CacheRead = d.Int()
		case "cache_write_input_tokens":
			u.CacheWrite = d.Int()
		case "output_tokens":
			u.counted = u.counted || d.AtNumber()
			u.Output = d.Int()
		case "total_tokens":
			u.total = d.Int()
		}
	}
	u.Tokens = u.WithoutCache()
}
