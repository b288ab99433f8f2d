package claude

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/jsonscan"
)

// Usage says where Claude Code records its usage, and how to read it.
func Usage() []usage.Format {
	return []usage.Format{{
		Depth: 6, Patterns: []string{"*.jsonl", "calls.jsonl.record"}, Skip: "tool-results",
		SessionDepth: 1, Line: readUsage, Tasks: readTasks, TaskFiles: taskFiles,
		Subagents: func(s *usage.Search, transcript, _ string) {
			s.Folder(strings.TrimSuffix(transcript, ".jsonl")+"/subagents", 3)
		},
	}}
}

// usageLine is what we take from a line of a Claude Code transcript.
type usageLine struct {
	id, requestID, requestRef  []byte
	uuid, parent               []byte
	session, requestSession    []byte
	time, model, dir, branch   []byte
	user, assistant, sidechain bool
	bill

	sideCall  []byte // what a call outside the conversation was for, such as "compact"
	sideModel []byte

	compacted  bool
	postTokens int64

	limit    []byte // the kind of limit that refused a request
	resetsAt int64
}

// readUsage reads a line of a transcript, of a subagent's, or of the record of side calls.
// A response takes a line for each of its content blocks, and each line repeats the usage.
func readUsage(r *usage.Reader, data []byte) {
	var line usageLine
	if !line.decode(jsonscan.New(data)) {
		if line.user {
			endReply(r, data)
		}
		return
	}
	switch {
	case line.sideModel != nil:
		if r.SideModels == nil {
			r.SideModels = map[string]string{}
		}
		r.SideModels[string(line.sideCall)] = string(line.sideModel)
	case line.compacted:
		r.Latest.ContextTokens, r.Latest.Compacted = line.postTokens, true
	case line.limit != nil:
		quota := agent.QuotaOfKind(string(line.limit))
		quota.UsedPercent = 100 // Transcripts hold no other percentages.
		r.AddQuota(quota, usage.UnixMilli(line.time), line.resetsAt)
		if usage.Possible(line.resetsAt * 1000) {
			r.Latest.LimitedUntil = time.Unix(line.resetsAt, 0).UTC()
		}
	case string(line.model) == "<synthetic>":
	case line.counted || line.assistant && line.id != nil && line.model != nil:
		line.add(r)
	}
}

func (l *usageLine) add(r *usage.Reader) {
	if l.sideCall != nil {
		l.model = []byte(r.SideModels[string(l.sideCall)])
	}
	l.model = usage.FirstOf(l.fallback, l.model)
	if string(l.branch) == "HEAD" { // detached, or outside git
		l.branch = nil
	}
	usage.Set(&r.Scope.Session, usage.FirstOf(l.requestSession, l.session))
	usage.Set(&r.Scope.Dir, l.dir)
	usage.Set(&r.Scope.Branch, l.branch)
	response := usage.Response{
		Tokens: l.tokens, UnixMilli: usage.UnixMilli(l.time), Searches: l.searches, Unread: !l.counted,
		Copied: len(l.requestSession) > 0 && !bytes.Equal(l.requestSession, l.session),
	}
	key, plainKey := l.keys(r)
	if key != plainKey {
		response.OldKey = plainKey
	}
	for _, call := range l.iterations {
		model, apart := l.billedApart(call)
		if apart {
			l.setModel(r, model)
			r.Add(key.Numbers(call.number), usage.Response{Tokens: call.tokens, UnixMilli: response.UnixMilli, Copied: response.Copied, Unread: !call.counted})
		}
	}
	l.setModel(r, nil)
	r.Add(key, response)
	if !l.sidechain {
		r.Converse(cmp.Or(l.lastPrompt, l.tokens.Prompt()))
	}
}

// setModel names the model of an iteration, or else the reply's with its tiers.
func (l *usageLine) setModel(r *usage.Reader, own []byte) {
	if len(own) > 0 || l.tiers == "" {
		usage.Set(&r.Scope.Model, usage.FirstOf(own, l.model))
	} else {
		r.Scope.Model = string(l.model) + l.tiers
	}
}

// decode reports whether the line is whole and of interest.
func (l *usageLine) decode(d *jsonscan.Decoder) bool {
	for key := range d.Fields() {
		switch string(key) {
		case "toolUseResult":
			return false
		case "type":
			kind := d.Text()
			l.user, l.assistant = string(kind) == "user", string(kind) == "assistant"
			if !l.assistant && string(kind) != "attachment" && string(kind) != "system" {
				return false
			}
		case "message":
			l.decodeMessage(d)
		case "attachment":
			if !l.decodeAttachment(d) {
				return false
			}
		case "compactMetadata":
			l.decodeCompaction(d)
		case "quotaLimits":
			l.decodeLimit(d)
		case "isSidechain":
			l.sidechain = d.Peek() == 't'
		case "requestId":
			l.requestID = d.Text()
		case "requestRef":
			l.requestRef = d.Text()
		case "parentUuid":
			l.parent = d.Text()
		case "uuid":
			l.uuid = d.Text()
		case "timestamp":
			l.time = d.Text()
		case "cwd":
			l.dir = d.Text()
		case "gitBranch":
			l.branch = d.Text()
		case "sessionId":
			l.session = d.Text()
		case "requestSessionId":
			l.requestSession = d.Text()
		}
	}
	return !d.Broken()
}

// decodeMessage reads a message, or the answer to a side call.
func (l *usageLine) decodeMessage(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "id", "requestId":
			l.id = d.Text()
		case "model":
			l.model = d.Text()
		case "usage":
			l.bill.decode(d)
		}
	}
}

// decodeAttachment reads a side call. One line has what was sent, and a later one what came back.
func (l *usageLine) decodeAttachment(d *jsonscan.Decoder) bool {
	l.sideCall = []byte{}
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			if string(d.Text()) != "model_call" {
				return false
			}
		case "source":
			l.sideCall = append(l.sideCall, d.Text()...)
		case "sent":
			l.sideModel = d.TextField("model")
		case "came":
			l.decodeMessage(d)
		}
	}
	return true
}

func (l *usageLine) decodeCompaction(d *jsonscan.Decoder) {
	l.compacted, l.postTokens = true, d.IntField("postTokens")
}

func (l *usageLine) decodeLimit(d *jsonscan.Decoder) {
	rejected := false
	for key := range d.Fields() {
		switch string(key) {
		case "status":
			rejected = string(d.Text()) == "rejected"
		case "rateLimitType":
			l.limit = d.Text()
		case "resetsAt":
			l.resetsAt = d.Int()
		}
	}
	if !rejected {
		l.limit = nil
	}
}
