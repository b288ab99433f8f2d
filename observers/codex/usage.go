package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/worktree"
)

// Usage says where Codex records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Folders: []string{"sessions", "archived_sessions"}, Depth: 3, Patterns: []string{"*.jsonl", "*.jsonl.zst"},
		Line: readUsage, Tasks: readTasks, Subagents: findSubagents,
	}}
}

// usageLine is what we take from a line of a Codex rollout. Its kinds share no field of different meaning.
type usageLine struct {
	time, kind []byte
	model, dir []byte

	// session_meta
	id, parent, forkedFrom, origin, branch []byte
	hasBase                                bool

	// token_usage_record
	responseID []byte
	usage      tokenUsage

	// token_count
	total, last tokenUsage
	limit       []byte
	windows     [2]quotaWindow
}

type tokenUsage struct {
	usage.Tokens
	total int64
}

type quotaWindow struct {
	agent.Quota
	resetsAt int64
}

func readUsage(r *usage.Reader, data []byte) {
	var line usageLine
	if !line.decode(jsonscan.New(data)) {
		return
	}
	switch string(line.kind) {
	case "session_meta":
		line.begin(r)
	case "turn_context":
		usage.Set(&r.Scope.Model, line.model)
		if len(line.dir) > 0 {
			usage.Set(&r.Scope.Dir, line.dir)
		}
	case "token_usage_record":
		if r.HasRecords = true; len(line.model) > 0 {
			usage.Set(&r.Scope.Model, line.model)
		}
		key := r.Key().Bytes(usage.FirstOf(line.responseID, line.time)).Tokens(line.usage.Tokens)
		r.Add(key, usage.Response{Tokens: line.usage.Tokens, UnixMilli: usage.UnixMilli(line.time)})
	case "event_msg":
		line.count(r)
	}
}

// begin takes a session_meta. An older version's fork has its own, and then replays its
// ancestors' lines with new times, theirs among them.
func (l *usageLine) begin(r *usage.Reader) {
	r.Lineage = string(usage.FirstOf(l.forkedFrom, l.id))
	if r.Scope.Session != "" {
		return
	}
	r.Scope.Session, r.Scope.Parent, r.Scope.Dir = string(l.id), string(l.parent), string(l.dir)
	r.Scope.Repo, r.Scope.Branch = worktree.RepoName(string(l.origin)), string(l.branch)
	// A newer version's fork copies no lines, but may repeat its parent's last token_count.
	r.HasRecords = l.hasBase
}

// count takes a token_count event, which Codex repeats even when nothing new was billed.
func (l *usageLine) count(r *usage.Reader) {
	at := usage.UnixMilli(l.time)
	if !r.HasRecords {
		key := r.Key().Text(cmp.Or(r.Lineage, r.Path)).Tokens(l.total.Tokens).Tokens(l.last.Tokens)
		r.Add(key, usage.Response{Tokens: l.last.Tokens, UnixMilli: at})
	}
	r.Converse(l.last.total)
	for _, w := range l.windows {
		if w.WindowMinutes == 0 {
			continue
		}
		if string(l.limit) != "codex" {
			w.Limit = string(l.limit)
		}
		r.AddQuota(w.Quota, at, w.resetsAt)
	}
}

// decode reports whether the line is whole and of interest.
func (l *usageLine) decode(d *jsonscan.Decoder) bool {
	for key := range d.Fields() {
		switch string(key) {
		case "timestamp":
			l.time = d.Text()
		case "type":
			switch l.kind = d.Text(); string(l.kind) {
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
	return !d.Broken()
}

func (l *usageLine) decodePayload(d *jsonscan.Decoder) bool {
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			if string(d.Text()) != "token_count" {
				return false
			}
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
			u.Input = d.Int()
		case "cached_input_tokens":
			u.CacheRead = d.Int()
		case "cache_write_input_tokens":
			u.CacheWrite = d.Int()
		case "output_tokens":
			u.Output = d.Int()
		case "total_tokens":
			u.total = d.Int()
		}
	}
	u.Tokens = u.WithoutCache()
}

func readTasks(data []byte) (agent.Tasks, bool) {
	var line struct {
		Payload struct{ Type, Name, Arguments string }
	}
	var arguments struct{ Plan usage.TaskList }
	found := usage.Mentions(data, `"update_plan"`) && lenient.Decode(data, &line) && line.Payload.Type == "function_call" &&
		line.Payload.Name == "update_plan" && lenient.Decode([]byte(line.Payload.Arguments), &arguments)
	return arguments.Plan.Progress(), found
}

// findSubagents finds a thread's subagents. Only their first lines name their parents, but they began
// later than those, and paths of the form sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl sort by time.
func findSubagents(s *usage.Search, transcript, id string) {
	sessions := filepath.Join(transcript, "../../../..")
	if filepath.Base(sessions) != "sessions" {
		return
	}
	family, day := []string{id}, filepath.Dir(transcript)
	s.Enters = func(dir string) bool { return dir >= day || strings.HasPrefix(day, dir) }
	s.Wants = func(path string) bool {
		if path <= transcript {
			return false
		}
		thread := s.FirstScope(path)
		if thread.Parent == "" || !slices.Contains(family, thread.Parent) {
			return false
		}
		family = append(family, thread.Session)
		return true
	}
	s.Folder(sessions, 3)
}
