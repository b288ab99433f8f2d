package codex

import (
	"bytes"
	"cmp"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/reconcile/system/worktree"
)

// Usage says where Codex records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Depth: 3, Patterns: []string{"*.jsonl", "*.jsonl.zst"},
		Line: readUsage, Tasks: readTasks, Subagents: findSubagents,
	}}
}

// usageLine is what we take from a line of a Codex rollout. Its kinds share no field of different meaning.
type usageLine struct {
	time, kind []byte
	model, dir []byte
	event      []byte // the payload's type

	tier     []byte // thread_settings_applied
	searched bool   // web_search_call
	replied  bool   // task_complete

	// session_meta
	id, parent, forkedFrom, origin, branch []byte
	hasBase                                bool

	// token_usage_record
	responseID, turn []byte
	usage            tokenUsage

	// token_count
	total, last tokenUsage
	limit       []byte
	windows     [2]quotaWindow
}

type tokenUsage struct {
	usage.Tokens
	total   int64
	counted bool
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
		setModel(r, line.model)
		if len(line.dir) > 0 {
			usage.Set(&r.Scope.Dir, line.dir)
		}
	case "token_usage_record":
		line.record(r)
	default:
		line.takeEvent(r)
	}
}

// setModel names the model with the tier that is in force. An empty name keeps the model.
func setModel(r *usage.Reader, model []byte) {
	if len(model) > 0 {
		usage.Set(&r.Scope.Model, model)
	}
	if r.Tier != "" && !strings.HasSuffix(r.Scope.Model, r.Tier) {
		r.Scope.Model += r.Tier
	}
}

func (l *usageLine) record(r *usage.Reader) {
	r.HasRecords = true
	setModel(r, l.model)
	response := usage.Response{Tokens: l.usage.Tokens, Unread: !l.usage.counted}
	key := r.Key().Bytes(usage.FirstOf(l.responseID, l.time)).Tokens(l.usage.Tokens)
	const shortestOwnID = 37 // OpenAI's are resp_ and at least 32 digits. A gateway may give every reply the same one.
	if len(l.responseID) < shortestOwnID || !bytes.HasPrefix(l.responseID, []byte("resp_")) {
		response.OldKey, key = key, key.Bytes(l.turn).Tokens(l.total.Tokens)
	}
	l.add(r, key, response)
}

func (l *usageLine) add(r *usage.Reader, key usage.Digest, response usage.Response) {
	response.UnixMilli, response.Searches = usage.UnixMilli(l.time), r.Searches
	r.Searches, r.Counted = 0, r.Counted || !response.Unread
	r.Add(key, response)
}

func (l *usageLine) takeEvent(r *usage.Reader) {
	switch string(l.event) {
	case "token_count":
		l.count(r)
	case "web_search_call":
		if l.searched {
			r.Searches++
		}
	case "thread_settings_applied":
		r.Scope.Model, r.Tier = strings.TrimSuffix(r.Scope.Model, r.Tier), ""
		if tier := string(l.tier); tier != "" && tier != "default" && tier != "auto" {
			r.Tier = "[" + strings.Replace(tier, "fast", "priority", 1) + "]"
		}
		setModel(r, nil)
	case "task_complete":
		if l.replied && !r.Counted && !r.HasRecords {
			l.add(r, r.Key().Text(r.Lineage).Bytes(usage.FirstOf(l.turn, l.time)), usage.Response{Unread: true})
		}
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
	if !r.HasRecords && l.last.counted {
		key := r.Key().Text(cmp.Or(r.Lineage, r.Path)).Tokens(l.total.Tokens).Tokens(l.last.Tokens)
		l.add(r, key, usage.Response{Tokens: l.last.Tokens})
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
