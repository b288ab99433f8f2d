package usage

import (
	"bytes"
	"time"

	"reconciler/reconcile/agent"
)

// claudeLine is what we take from a line of a Claude Code transcript.
type claudeLine struct {
	id, requestID, uuid      []byte
	session, requestSession  []byte
	time, model, dir, branch []byte
	tokens                   Tokens
	fast, sidechain          bool

	sideCall  []byte // what a call outside the conversation was for, such as "compact"
	sideModel []byte

	compacted  bool
	postTokens int64

	limit    []byte // the kind of limit that refused a request
	resetsAt int64
}

// readClaude reads a line of a transcript, of a subagent's, or of the record of side calls.
// A response takes a line for each of its content blocks, and each line repeats the usage.
func readClaude(r *reader, data []byte) {
	var line claudeLine
	if !line.decode(&decoder{data: data}) {
		return
	}
	switch {
	case line.sideModel != nil:
		if r.SideModels == nil {
			r.SideModels = map[string]string{}
		}
		r.SideModels[string(line.sideCall)] = string(line.sideModel)
	case line.compacted:
		r.latest.ContextTokens, r.latest.Compacted = line.postTokens, true
	case line.limit != nil:
		quota := agent.QuotaOfKind(string(line.limit))
		quota.UsedPercent = 100 // Transcripts hold no other percentages.
		r.addQuota(quota, unixMilli(line.time), line.resetsAt)
		if possible(line.resetsAt * 1000) {
			r.latest.LimitedUntil = time.Unix(line.resetsAt, 0).UTC()
		}
	case line.tokens.billed() && string(line.model) != "<synthetic>":
		line.add(r)
	}
}

func (l *claudeLine) add(r *reader) {
	if l.sideCall != nil {
		l.model = []byte(r.SideModels[string(l.sideCall)])
	}
	if l.fast { // It has prices of its own.
		l.model = append(bytes.Clone(l.model), "[fast]"...)
	}
	if string(l.branch) == "HEAD" { // detached, or outside git
		l.branch = nil
	}
	set(&r.Scope.Session, firstOf(l.requestSession, l.session))
	set(&r.Scope.Model, l.model)
	set(&r.Scope.Dir, l.dir)
	set(&r.Scope.Branch, l.branch)
	// Gateways leave out the request's id.
	r.add(r.digest().bytes(firstOf(l.id, l.requestID, l.uuid, l.time)), Response{
		Tokens: l.tokens, UnixMilli: unixMilli(l.time),
		copied: len(l.requestSession) > 0 && !bytes.Equal(l.requestSession, l.session),
	})
	if !l.sidechain {
		r.converse(l.tokens.Prompt())
	}
}

// decode reports whether the line is whole and of interest.
func (l *claudeLine) decode(d *decoder) bool {
	for key := range d.fields() {
		switch string(key) {
		case "toolUseResult":
			return false
		case "type":
			if kind := d.text(); string(kind) != "assistant" && string(kind) != "attachment" && string(kind) != "system" {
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
			l.sidechain = d.peek() == 't'
		case "requestId":
			l.requestID = d.text()
		case "uuid":
			l.uuid = d.text()
		case "timestamp":
			l.time = d.text()
		case "cwd":
			l.dir = d.text()
		case "gitBranch":
			l.branch = d.text()
		case "sessionId":
			l.session = d.text()
		case "requestSessionId":
			l.requestSession = d.text()
		}
	}
	return !d.broken
}

// decodeMessage reads a message, or the answer to a side call.
func (l *claudeLine) decodeMessage(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "id", "requestId":
			l.id = d.text()
		case "model":
			l.model = d.text()
		case "usage":
			l.decodeUsage(d)
		}
	}
}

func (l *claudeLine) decodeUsage(d *decoder) {
	for key := range d.fields() {
		switch string(key) {
		case "input_tokens":
			l.tokens.Input = d.int()
		case "output_tokens":
			l.tokens.Output = d.int()
		case "cache_read_input_tokens":
			l.tokens.CacheRead = d.int()
		case "cache_creation_input_tokens":
			l.tokens.CacheWrite = d.int()
		case "cache_creation":
			l.tokens.CacheWrite1h = d.intField("ephemeral_1h_input_tokens")
		case "speed":
			l.fast = string(d.text()) == "fast"
		}
	}
}

// decodeAttachment reads a side call. One line has what was sent, and a later one what came back.
func (l *claudeLine) decodeAttachment(d *decoder) bool {
	l.sideCall = []byte{}
	for key := range d.fields() {
		switch string(key) {
		case "type":
			if string(d.text()) != "model_call" {
				return false
			}
		case "source":
			l.sideCall = append(l.sideCall, d.text()...)
		case "sent":
			l.sideModel = d.textField("model")
		case "came":
			l.decodeMessage(d)
		}
	}
	return true
}

func (l *claudeLine) decodeCompaction(d *decoder) {
	l.compacted, l.postTokens = true, d.intField("postTokens")
}

func (l *claudeLine) decodeLimit(d *decoder) {
	rejected := false
	for key := range d.fields() {
		switch string(key) {
		case "status":
			rejected = string(d.text()) == "rejected"
		case "rateLimitType":
			l.limit = d.text()
		case "resetsAt":
			l.resetsAt = d.int()
		}
	}
	if !rejected {
		l.limit = nil
	}
}
